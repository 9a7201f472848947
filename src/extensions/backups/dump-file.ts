import { createReadStream, createWriteStream } from 'node:fs';
import { pipeline as connect } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import * as z from 'zod';
import { isRecord } from '../../kernel/collections.ts';
import { decodeLines } from '../../kernel/decode.ts';
import { codeOf, messageOf, refused } from '../../kernel/errors.ts';
import { PAGE_ROWS, type Page, type Row, type RowCounts } from './rows.ts';

/** The first line. Its counts show a file that was cut short, even at the end of a line. */
const dumpHeader = z.object({
  baton_dump: z.literal(1),
  schema_version: z.number().int().min(1),
  workspace: z.string().nullable(),
  tables: z.record(z.string(), z.number().int().min(0)),
});
export type DumpHeader = z.output<typeof dumpHeader>;

/** Writes the header and then a line for each row. Only its owner may read the file. */
export async function writeDump(
  path: string,
  header: DumpHeader,
  pages: AsyncIterable<Page>,
  isCompressed: boolean,
): Promise<void> {
  async function* lines() {
    yield `${JSON.stringify(header)}\n`;
    for await (const { table, rows } of pages) {
      yield rows.map((row) => `${JSON.stringify({ table, row })}\n`).join('');
    }
  }
  const file = createWriteStream(path, { flags: 'wx', mode: 0o600 });
  await (isCompressed ? pipeline(lines, createGzip(), file) : pipeline(lines, file));
}

export function damagedBackup(name: string, problem: string) {
  return refused('DAMAGED_BACKUP', `${name} cannot be restored: ${problem}. Nothing was changed.`);
}

export interface DumpFile {
  path: string;
  /** What to call it in messages. */
  name: string;
  isCompressed: boolean;
}

export async function readHeader(file: DumpFile): Promise<DumpHeader> {
  for await (const { text } of readLines(file)) {
    const header = dumpHeader.safeParse(parseLine(text));
    if (header.success) return header.data;
    break;
  }
  throw notABackup(file.name);
}

export function notABackup(name: string) {
  const advice = 'Make one with `baton backup`, or read a plan with `baton import`.';
  return refused('NOT_A_BACKUP', `${name} is not a backup of Baton. ${advice}`);
}

/** The rows after the header. It fails at the end unless they are all that the header promised. */
export async function* readDump(file: DumpFile, promised: RowCounts): AsyncGenerator<Page> {
  const found = new Map<string, number>();
  let page: Page = { table: '', rows: [] };
  const lines = readLines(file);
  await lines.next();
  for await (const { text, number } of lines) {
    const entry = parseLine(text);
    if (!isEntry(entry)) throw damagedBackup(file.name, `line ${number} is broken or cut short`);
    if (entry.table !== page.table || page.rows.length === PAGE_ROWS) {
      if (page.rows.length > 0) yield page;
      page = { table: entry.table, rows: [] };
    }
    page.rows.push(entry.row);
    found.set(entry.table, (found.get(entry.table) ?? 0) + 1);
  }
  if (page.rows.length > 0) yield page;

  for (const table of new Set([...Object.keys(promised), ...found.keys()])) {
    const [expected, actual] = [promised[table] ?? 0, found.get(table) ?? 0];
    if (actual === expected) continue;
    throw damagedBackup(
      file.name,
      `it has ${actual} rows of ${table}, and its first line says ${expected}`,
    );
  }
}

async function* readLines({ path, name, isCompressed }: DumpFile) {
  const bytes = createReadStream(path);
  // A failure of either stream ends the loop below, so the callback has nothing to do.
  const chunks = isCompressed ? connect(bytes, createGunzip(), () => {}) : bytes;
  let number = 0;
  try {
    for await (const text of decodeLines(chunks, name)) {
      number += 1;
      if (text.trim() !== '') yield { text, number };
    }
  } catch (error) {
    if (codeOf(error) === 'NOT_TEXT' && number === 0) throw notABackup(name);
    if (codeOf(error) === 'NOT_TEXT')
      throw damagedBackup(name, `it is not text after line ${number}`);
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    throw damagedBackup(name, `it does not decompress (${messageOf(error)})`);
  }
}

function parseLine(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function isEntry(value: unknown): value is { table: string; row: Row } {
  return isRecord(value) && typeof value.table === 'string' && isRecord(value.row);
}
