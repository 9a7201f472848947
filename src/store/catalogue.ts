import { groupBy } from '../kernel/collections.ts';
import type { Reader } from './sql.ts';

interface ColumnShape {
  name: string;
  type: 'text' | 'integer' | 'real';
  /** PostgreSQL fills it from a sequence, which has to be told of rows that bring their own value. */
  isSerial: boolean;
}

export interface TableShape {
  name: string;
  columns: ColumnShape[];
  /** The columns of the primary key, if there is one. */
  key: string[];
}

interface ColumnRow {
  table_name: string;
  name: string;
  type: string;
  /** Counted from 1 within the primary key, and 0 outside it. */
  key_position: number;
  is_serial: number;
}

/** Only what stores data: no views, virtual tables or generated columns. */
const READ_COLUMNS = {
  sqlite: `select t.name as table_name, c.name, c.type, c.pk as key_position, 0 as is_serial
    from pragma_table_list as t join pragma_table_info(t.name) as c
    where t.schema = 'main' and t.type = 'table' and t.name not glob 'sqlite_*'
    order by t.name, c.cid`,
  postgres: `select t.relname as table_name, c.attname as name, c.atttypid::regtype::text as type,
      coalesce(array_position(k.conkey, c.attnum), 0) as key_position,
      (c.attidentity <> '')::integer as is_serial
    from pg_class as t
    join pg_namespace as n on n.oid = t.relnamespace
    join pg_attribute as c on c.attrelid = t.oid
    left join pg_constraint as k on k.conrelid = t.oid and k.contype = 'p'
    where n.nspname = current_schema() and t.relkind = 'r'
      and c.attnum > 0 and not c.attisdropped and c.attgenerated = ''
    order by t.relname, c.attnum`,
};

/** Every table, as the database itself describes it, in the same order on both. */
export async function readCatalogue({ kind, execute }: Reader): Promise<TableShape[]> {
  const rows = (await execute(READ_COLUMNS[kind], [])).rows as ColumnRow[];
  return [...groupBy(rows, (row) => row.table_name)].map(([name, columns]) => ({
    name,
    columns: columns.map(({ name, type, is_serial }) => ({
      name,
      type: typeOf(type),
      isSerial: is_serial === 1,
    })),
    key: columns
      .filter((column) => column.key_position > 0)
      .sort((a, b) => a.key_position - b.key_position)
      .map((column) => column.name),
  }));
}

function typeOf(declared: string): ColumnShape['type'] {
  if (/int/i.test(declared)) return 'integer';
  return /real|double|float|numeric/i.test(declared) ? 'real' : 'text';
}

/** Makes a table count on from its highest id, as SQLite does by itself. */
export async function resumeCounting({ execute }: Reader, table: TableShape): Promise<void> {
  for (const { name } of table.columns.filter((column) => column.isSerial)) {
    // A sequence is not rolled back with a transaction, so it must never be set lower.
    await execute(
      `select setval(pg_get_serial_sequence($1, $2), highest)
        from (select max("${name}") as highest from "${table.name}") as ids
        where highest > coalesce(pg_sequence_last_value(pg_get_serial_sequence($1, $2)::regclass), 0)`,
      [`"${table.name}"`, name],
    );
  }
}
