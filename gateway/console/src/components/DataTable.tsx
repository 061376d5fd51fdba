import { Paper, Table, VisuallyHidden } from "@mantine/core";
import type { Key, KeyboardEvent, MouseEvent, ReactNode } from "react";

import classes from "./DataTable.module.css";

export interface Column<Row> {
  header: string;
  cell: (row: Row) => ReactNode;
  /** For a column of buttons: only screen readers get its header. */
  hideHeader?: boolean;
  align?: "right";
  width?: number | string;
}

interface DataTableProps<Row> {
  /** Names the table for screen readers. */
  label: string;
  rows: readonly Row[];
  rowKey: (row: Row, index: number) => Key;
  columns: readonly (Column<Row> | false)[];
  /** Shown in place of a table without rows. */
  empty: ReactNode;
  /** Called for a click on a row, or Enter. */
  onOpen?: (row: Row) => void;
  isMarked?: (row: Row) => boolean;
}

/** Whether a click was on the row itself, and not on a control or menu that it holds. */
function isOnRow({ target, currentTarget }: MouseEvent): boolean {
  return (
    target instanceof Element &&
    currentTarget.contains(target) &&
    !target.closest("a, button, input, label")
  );
}

export function DataTable<Row>(props: DataTableProps<Row>) {
  const { label, rows, rowKey, empty, onOpen, isMarked } = props;
  if (rows.length === 0) return empty;
  const columns = props.columns.filter((column) => column !== false);
  const opening = (row: Row) =>
    onOpen && {
      "data-opens": true,
      tabIndex: 0,
      onClick: (event: MouseEvent) => {
        if (isOnRow(event)) onOpen(row);
      },
      onKeyDown: (event: KeyboardEvent) => {
        if (event.key !== "Enter" || event.target !== event.currentTarget) return;
        event.preventDefault();
        onOpen(row);
      },
    };
  return (
    <Paper withBorder className={classes.frame} role="group" aria-label={label} tabIndex={0}>
      <Table
        aria-label={label}
        verticalSpacing="xs"
        horizontalSpacing="md"
        highlightOnHover={!!onOpen}
      >
        <Table.Thead>
          <Table.Tr>
            {columns.map(({ header, hideHeader, align, width }) => (
              <Table.Th key={header} scope="col" data-align={align} w={width}>
                {hideHeader ? <VisuallyHidden>{header}</VisuallyHidden> : header}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row, index) => (
            <Table.Tr key={rowKey(row, index)} mod={{ marked: isMarked?.(row) }} {...opening(row)}>
              {columns.map(({ header, hideHeader, align, cell }) => (
                <Table.Td key={header} data-label={hideHeader ? "" : header} data-align={align}>
                  <div>{cell(row)}</div>
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Paper>
  );
}
