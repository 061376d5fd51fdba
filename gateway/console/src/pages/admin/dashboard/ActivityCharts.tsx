import "@mantine/charts/styles.css";

import { BarChart } from "@mantine/charts";
import { SimpleGrid, Text } from "@mantine/core";

import type { Schemas } from "@/api/client";
import { Panel } from "@/components/Page";
import { formatCount } from "@/lib/format";

type Step = Schemas["ActivityStep"];

const HOURS = new Intl.DateTimeFormat(undefined, {
  hour: "numeric",
  minute: "2-digit",
  timeZone: "UTC",
  timeZoneName: "short",
});
const DAYS = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  timeZone: "UTC",
});
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

interface Series {
  name: keyof Schemas["DownloadCounts"];
  label: string;
  color: string;
}

const SERVED: Series[] = [
  { name: "allowed", label: "Allowed", color: "indigo.5" },
  { name: "warned", label: "Warned", color: "yellow.5" },
];

const REFUSED: Series[] = [
  { name: "blocked", label: "Blocked", color: "red.6" },
  { name: "undecided", label: "Held for missing data", color: "gray.5" },
];

/** Blocks are few beside downloads, so they have a scale of their own. */
export function ActivityCharts({ series }: { series: Step[] }) {
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }}>
      <Chart title="Served" steps={series} series={SERVED} />
      <Chart title="Refused" steps={series} series={REFUSED} />
    </SimpleGrid>
  );
}

function Chart({ title, steps, series }: { title: string; steps: Step[]; series: Series[] }) {
  const isHourly = steps.some(({ at }) => new Date(at).getUTCHours() !== 0);
  const data = steps.map((step) => ({
    ...step,
    at: (isHourly ? HOURS : DAYS).format(new Date(step.at)),
  }));
  const isEmpty = steps.every((step) => series.every(({ name }) => step[name] === 0));
  return (
    <Panel title={title}>
      {isEmpty ? (
        <Text size="sm" c="dimmed" ta="center" lh="200px">
          Nothing in this period.
        </Text>
      ) : (
        <BarChart
          h={200}
          type="stacked"
          data={data}
          dataKey="at"
          series={series}
          valueFormatter={formatCount}
          withLegend
          tickLine="none"
          maxBarWidth={36}
          yAxisProps={{
            width: 40,
            allowDecimals: false,
            tickFormatter: (count: number) => COMPACT.format(count),
          }}
          xAxisProps={{ minTickGap: 16, interval: "equidistantPreserveEnd" }}
          barChartProps={{ title: `${title} downloads over time` }}
        />
      )}
    </Panel>
  );
}
