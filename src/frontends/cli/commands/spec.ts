import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import {
  checkSpecs,
  diffSpec,
  type Findings,
  formatLocation,
  getSpec,
  listSpecs,
  listSpecVersions,
  lockSpec,
  type Result,
  registerSpec,
  removeSpec,
  restoreSpec,
  type SpecView,
  unlockSpec,
  validateAgainstSpec,
} from '../../../extensions/specs/api.ts';
import { listSome, oneLine, plural } from '../../../kernel/text.ts';
import { operationCommand } from '../command.ts';
import type { Shell } from '../shell.ts';
import {
  indent,
  lines,
  paragraphs,
  prose,
  type Style,
  section,
  style,
  table,
} from '../terminal.ts';

const RESULT_STYLES: Record<Result, Style> = {
  valid: style.green,
  invalid: style.red,
  unknown: style.yellow,
};
const MARKS = { valid: '✓', invalid: '✗', unknown: '?' };
const PARTS = {
  openapi: 'operation',
  prisma: 'model',
  zod: 'schema',
  json_schema: 'file',
  markdown: 'section',
};

/** Each finding starts with `file:line:`, which editors and CI turn into a link. */
function renderFindings({ checked, errors, undecided, warnings, not_checked }: Findings): string {
  const rows = checked.map(({ path, result, file, line }) => [
    { text: MARKS[result], style: RESULT_STYLES[result] },
    path,
    { text: file === undefined ? '' : formatLocation({ file, line }), style: style.dim },
  ]);
  const listed = (label: string, findings: Findings['errors']) =>
    findings.map(
      (finding) => `${oneLine(formatLocation(finding))}: ${label}: ${oneLine(finding.message)}`,
    );
  return paragraphs(
    indent(table([{}, {}, {}], rows)),
    lines(
      ...listed(style.red('error'), errors),
      ...listed(style.yellow('unknown'), undecided),
      ...listed(style.yellow('warning'), warnings),
    ),
    section('Not checked', lines(...not_checked.map(oneLine))),
  );
}

function standing({ name, version, locked, spec_path }: SpecView): string {
  return oneLine(`${name} (${spec_path}) is at version ${version}${locked ? ', locked' : ''}.`);
}

function renderDiff(diff: string): string {
  return prose(diff).replace(/^\+.*/gm, style.green).replace(/^-.*/gm, style.red);
}

const listing = operationCommand({
  name: 'list',
  examples: ['baton spec list'],
  operation: listSpecs,
  render({ specs }) {
    if (specs.length === 0)
      return 'No spec is registered. Add one with `baton spec register FILE`.';
    const rows = specs.map(
      ({ name, spec_type, version, spec_path, locked, drifted, decision_id }) => {
        const notes = [
          locked && 'locked',
          drifted.length > 0 && 'drifted',
          decision_id && `${decision_id} proposed`,
        ];
        return [
          name,
          spec_type,
          version,
          spec_path,
          {
            text: notes.filter(Boolean).join(', '),
            style: drifted.length > 0 ? style.yellow : String,
          },
        ];
      },
    );
    return table(['NAME', 'TYPE', 'VERSION', { title: 'FILE', shrinks: true }, 'STATE'], rows);
  },
});

const oneSpec = { arguments: { '<name>': 'name' } } as const;

const subcommands = [
  listing,
  operationCommand({
    name: 'register',
    summary:
      'Make a file a spec, or store its new version. For a locked spec, propose that version.',
    examples: [
      'baton spec register openapi.yaml --lock',
      'baton spec register openapi.yaml --reason "Add paging"',
    ],
    operation: registerSpec,
    arguments: { '<file>': 'spec_path' },
    flags: {
      '--type <type>': 'spec_type',
      '--name <name>': 'name',
      '--lock': 'lock',
      '--reason <text>': 'reason',
      '--task <id>': 'task_id',
    },
    prepare: (input, _extra, shell) => ({ ...input, spec_path: fromHere(shell, input.spec_path) }),
    render: (spec) =>
      spec.status === 'proposed'
        ? `${spec.name} is locked, so this is a proposal. A person decides with \`baton approve ${spec.decision_id}\`.`
        : `${{ registered: 'Registered', revised: 'Revised', unchanged: 'Unchanged' }[spec.status]}: ${standing(spec)}`,
  }),
  operationCommand({
    name: 'get',
    summary: 'Print part of a spec with its references resolved, or its outline.',
    examples: ['baton spec get openapi', "baton spec get openapi 'paths./users/{id}.get'"],
    operation: getSpec,
    arguments: { '[name]': 'name', '[path]': 'path' },
    flags: { '--at <version>': 'version' },
    render({ path, outline = [], content }) {
      if (path === '' && outline.length > 0) return lines(...outline.map(oneLine));
      return prose(typeof content === 'string' ? content : JSON.stringify(content, null, 2));
    },
  }),
  operationCommand({
    name: 'validate',
    examples: [
      "baton spec validate src/auth.ts 'paths./api/auth.post'",
      'baton spec validate src/db --spec prisma',
    ],
    operation: validateAgainstSpec,
    arguments: { '<file>': 'file_path', '[path]': 'spec_path' },
    flags: { '--spec <name>': 'name' },
    prepare: (input, _extra, shell) => ({ ...input, file_path: fromHere(shell, input.file_path) }),
    render: (report) =>
      paragraphs(
        `${style.bold(report.name)}: ${RESULT_STYLES[report.result](report.result)}`,
        renderFindings(report),
      ),
    isNo: ({ result }) => result !== 'valid',
  }),
  operationCommand({
    name: 'check',
    examples: ['baton spec check', 'baton spec check openapi.yaml --in services/api --strict'],
    operation: checkSpecs,
    arguments: { '[spec]': 'spec' },
    flags: { '--in <path>': 'paths', '--type <type>': 'spec_type', '--strict': 'strict' },
    prepare: (input, _extra, shell) => ({
      ...input,
      spec: String(input.spec).includes('.') ? fromHere(shell, input.spec) : input.spec,
      paths: Array.isArray(input.paths) ? input.paths.map((path) => fromHere(shell, path)) : [],
    }),
    render: ({ specs }) =>
      paragraphs(
        ...specs.flatMap((report) => {
          const share =
            report.total > 0
              ? `, ${report.covered} of ${plural(report.total, PARTS[report.spec_type])}`
              : '';
          return [
            `${style.bold(oneLine(report.name))}: ${RESULT_STYLES[report.result](report.result)}${share}`,
            renderFindings(report),
          ];
        }),
      ),
    isNo: ({ ok }) => !ok,
  }),
  operationCommand({
    ...oneSpec,
    name: 'lock',
    examples: ['baton spec lock openapi'],
    operation: lockSpec,
    render: standing,
  }),
  operationCommand({
    ...oneSpec,
    name: 'unlock',
    examples: ['baton spec unlock openapi'],
    operation: unlockSpec,
    render: standing,
  }),
  operationCommand({
    ...oneSpec,
    name: 'diff',
    examples: ['baton spec diff openapi', 'baton spec diff openapi --from 1 --to 2'],
    operation: diffSpec,
    flags: { '--from <version>': 'from', '--to <version>': 'to' },
    render: ({ diff }) => renderDiff(diff) || 'There is no difference.',
  }),
  operationCommand({
    ...oneSpec,
    name: 'history',
    examples: ['baton spec history openapi'],
    operation: listSpecVersions,
    render: ({ versions }) =>
      table(
        ['VERSION', 'STATUS', 'WHEN', 'BY', 'DECISION', { title: 'REASON', shrinks: true }],
        versions.map((row) => [
          row.version,
          row.status,
          row.created_at,
          row.author,
          row.decision_id,
          row.reason,
        ]),
      ),
  }),
  operationCommand({
    ...oneSpec,
    name: 'restore',
    examples: ['baton spec restore openapi'],
    operation: restoreSpec,
    render: ({ restored, replaced }) =>
      restored.length === 0
        ? 'Nothing has drifted.'
        : paragraphs(
            `Restored ${oneLine(listSome(restored))}.`,
            replaced && 'This is what was undone:',
            renderDiff(replaced),
          ),
  }),
  operationCommand({
    ...oneSpec,
    name: 'remove',
    examples: ['baton spec remove openapi'],
    operation: removeSpec,
    render: ({ name }) => `${name} is no longer a spec. Its file is untouched.`,
  }),
];

/** In a shell, a path is from the current folder. What is not there is left for Baton to find. */
function fromHere({ root }: Shell, path: unknown): unknown {
  return typeof path === 'string' && root === undefined && existsSync(path) ? resolve(path) : path;
}

export const spec = {
  name: 'spec',
  summary: 'Register the specs that agents share, and check code against them.',
  examples: ['baton spec', 'baton spec register openapi.yaml --lock', 'baton spec check'],
  run: listing.run,
  subcommands,
};
