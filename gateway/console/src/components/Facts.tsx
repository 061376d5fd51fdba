import { Fragment, type ReactNode } from "react";

/** Labelled values, one to a line. Those that are missing are left out. */
export function Facts({ items }: { items: Record<string, ReactNode> }) {
  const given = Object.entries(items).filter(([, value]) => value === 0 || Boolean(value));
  return (
    <dl className="facts">
      {given.map(([label, value]) => (
        <Fragment key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
