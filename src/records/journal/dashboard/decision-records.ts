import { basename } from 'node:path';
import { markdownIn, readIn } from '../files.ts';
import { contentOf, fieldsIn, linesOf, outlineOf, sectionsIn } from '../outline.ts';

const NUMBERED = /^(?:adr[-_ ]?)?(\d+)(?!-\d\d-\d\d)\b/i;
const NOT_IN_FORCE = /^\W*(superseded|deprecated|rejected|withdrawn|obsolete)/i;

interface DecisionRecord {
  path: string;
  title: string;
  status: string | undefined;
}

/** The newest architecture decision records that are still in force. */
export function keyDecisionRecords(root: string, folders: string[], most: number) {
  const numberOf = (path: string) => Number(NUMBERED.exec(basename(path))?.[1]);
  const paths = folders
    .flatMap((folder) => markdownIn(root, folder.replace(/\/*$/, '/')))
    .filter((path) => numberOf(path) >= 0 && !/template\.md$/i.test(path))
    .sort((one, other) => numberOf(other) - numberOf(one));
  const records: DecisionRecord[] = [];
  for (const path of paths) {
    if (records.length === most) break;
    const document = outlineOf(readIn(root, path) ?? '');
    const section = sectionsIn(document).find(({ title }) => /^status$/i.test(title));
    const status = section?.body.flatMap(linesOf)[0] ?? fieldsIn(contentOf(document)).get('status');
    const title = document.sections[0]?.title ?? basename(path);
    if (!NOT_IN_FORCE.test(status ?? '')) records.push({ path, title, status });
  }
  return records;
}
