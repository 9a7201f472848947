import type { ReactNode } from 'react';

interface TableProps<Row> {
  label: string;
  rows: readonly Row[];
  keyOf(row: Row): string;
  /** By heading. The first column names the row. */
  columns: Record<string, (row: Row) => ReactNode>;
}

export function Table<Row>({ label, rows, keyOf, columns }: TableProps<Row>) {
  const entries = Object.entries(columns);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be focusable.
    <div className="table" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {entries.map(([heading]) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {entries.map(([heading, cell], index) =>
                index === 0 ? (
                  <th key={heading} scope="row">
                    {cell(row)}
                  </th>
                ) : (
                  <td key={heading}>{cell(row)}</td>
                ),
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
