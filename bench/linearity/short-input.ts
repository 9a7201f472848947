import type { Expression } from './expressions.ts';

/**
 * The expressions that would be slow on a long text and never meet one. Each is named by its file
 * and by a piece of its source.
 */
const MEET_SHORT_INPUT: Record<string, [file: string, piece: string][]> = {
  'the path of a file': [
    ['src/agents/knowledge/search/file-index.ts', '[^/]*$'],
    ['src/clients/preflight/other-checkouts.ts', '__editable__'],
    ['src/extensions/specs/code/sources.ts', 'route'],
    ['src/extensions/specs/routes/next.ts', 'app\\/'],
    ['src/extensions/specs/routes/next.ts', 'pages\\/'],
    ['src/extensions/specs/routes/next.ts', '[^\\]]+'],
    ['src/extensions/upkeep/fast-track/kinds.ts', 'asyncapi'],
    ['src/extensions/upkeep/fast-track/kinds.ts', 'docs?'],
    ['src/extensions/upkeep/fast-track/kinds.ts', 'l10n'],
    ['src/repo/setup-inputs.ts', 'constraints'],
  ],
  "a program's own output, which matches at the first try": [
    ['src/extensions/assessments/survey/measure.ts', '\\0(\\d+)'],
    ['src/repo/git-version.ts', '\\d+\\.\\d+'],
    ['src/repo/patches.ts', '[^\\0]+'],
    ['src/repo/set-aside.ts', 'WIP on'],
    ['src/store/engines/sqlite-disk.ts', ' on '],
  ],
  'text that is cut first': [
    ['src/core/checks/reports/javascript.ts', '✔✖'],
    ['src/core/checks/reports/javascript.ts', 'error TS'],
    ['src/delivery/proof/source/assertions.ts', 'typeof'],
    ['src/delivery/proof/source/assertions.ts', 'toBeDefined'],
    ['src/delivery/proof/source/assertions.ts', 'orTrue'],
    ['src/delivery/proof/source/assertions.ts', '=>)\\s*$'],
    ['src/delivery/proof/source/assertions.ts', '^\\s*catch'],
    ['src/extensions/trackers/formats/table.ts', '\\(.*\\)'],
  ],
  'a number': [['src/kernel/text.ts', '(\\d{3})+']],
};

export function meetsShortInput({ file, pattern }: Expression): boolean {
  return Object.values(MEET_SHORT_INPUT)
    .flat()
    .some(([listed, piece]) => listed === file && pattern.source.includes(piece));
}
