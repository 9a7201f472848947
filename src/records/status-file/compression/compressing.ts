import { posix } from 'node:path';
import { isoTime } from '../../../kernel/clock.ts';
import { unique } from '../../../kernel/collections.ts';
import { labelled, markdownLink, maskedCode, maskedText } from '../../../kernel/markdown.ts';
import { listSome } from '../../../kernel/text.ts';
import { fillTemplate } from '../../journal/api.ts';
import { putSection } from '../own-sections.ts';
import type { Compression } from '../views.ts';
import { archivePath, archivesOf, referenceTo, type StatusArchive } from './archives.ts';
import { textOfEntries, withoutEntries } from './entries.ts';
import { selectEntries } from './selection.ts';
import { entriesOfKind, periodOf, phaseName, summaryOf } from './summary.ts';
import { countLines, sizeTrigger } from './triggers.ts';

export interface CompressionRequest {
  path: string;
  text: string;
  archives: StatusArchive[];
  now: number;
  /** Why to compress a file that is within its limits. Without one, such a file is left. */
  reason: string | undefined;
  /** Only what stands between Baton's markers may move. */
  onlyOwn: boolean;
}

export interface Compressed {
  text: string;
  archive: StatusArchive;
  report: Compression;
}

/** The trimmed text and its archive. Undefined if nothing is due, or nothing can move. */
export async function compress(request: CompressionRequest): Promise<Compressed | undefined> {
  const { path, text, archives, now } = request;
  const { moving, staying, handoffCount } = selectEntries(text, request);
  const reason = sizeTrigger(countLines(text), handoffCount) ?? request.reason;
  if (reason === undefined || moving.length === 0) return undefined;

  const version = Math.max(0, ...archives.map((archive) => archive.version)) + 1;
  const earlier = archivesOf(path, archives);
  const moved = textOfEntries(text, moving);
  const phases = unique(
    entriesOfKind(moving, 'phase').map((phase) => maskedText(phaseName(phase), 60)),
  );
  const timestamp = isoTime(now).replace(/\.\d+Z$/, 'Z');
  const facts = labelled({
    Source: maskedCode(path),
    Created: timestamp,
    Reason: reason,
    Period: periodOf(moved) ?? `until ${timestamp.slice(0, 10)}`,
    Phases: unique([phases[0], phases.at(-1)]).join(' through '),
    'Previous archives': listSome(
      earlier.toReversed().map((one) => markdownLink(`v${one.version}`, posix.basename(one.path))),
      10,
    ),
  });
  const values = { version: String(version), facts, summary: summaryOf(moving, staying), moved };
  const archive = {
    path: archivePath(version),
    version,
    text: fillTemplate('docs/STATUS_ARCHIVE.md', values),
  };
  const reference = referenceTo([...earlier, archive]);
  const trimmed = await putSection(path, withoutEntries(text, moving), 'archives', reference);
  const figures = {
    timestamp,
    archive: archive.path,
    lines_before: countLines(text),
    lines_after: countLines(trimmed),
    phases_archived: phases,
    reason,
  };
  return { text: trimmed, archive, report: { ...figures, notice: noticeOf(path, figures) } };
}

function noticeOf(path: string, figures: Omit<Compression, 'notice'>): string {
  return `---
## 📦 STATUS COMPRESSION COMPLETED

**Timestamp:** ${figures.timestamp}
**Archive Created:** ${figures.archive}
**Lines Before:** ${figures.lines_before}
**Lines After:** ${figures.lines_after}
**Phases Archived:** ${listSome(figures.phases_archived, 20) || 'none'}
**Reason:** ${figures.reason}

${maskedText(posix.basename(path))} has been compressed. Historical data preserved in archive.

---`;
}
