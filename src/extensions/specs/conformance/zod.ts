import { lookUp } from '../code/evaluation.ts';
import { descendants, languageOf, lineOf, partsOf } from '../code/syntax.ts';
import { Tracer } from '../code/tracer.ts';
import { fieldOf, memberOf, type Place, type Value } from '../code/values.ts';
import type { SpecDocument } from '../formats/document.ts';
import { type Findings, noFindings } from './findings.ts';
import type { Subject } from './subject.ts';

/** A use is of the very value that the spec's module exports, by whatever name and way it came. */
export function checkSchemaUse(document: SpecDocument, subject: Subject): Findings {
  const { sources, specFile, path, label } = subject;
  const found = noFindings(
    'That the schema is applied to the right data, and that its verdict is heeded.',
  );
  const names = path ? [path] : document.outline;
  const scripts = subject.files.filter(
    (file) => languageOf(file) === 'javascript' && file !== specFile,
  );
  if (scripts.length === 0 || !sources.files.has(specFile)) {
    const reason =
      scripts.length === 0
        ? `There is no script in ${label} that could import it.`
        : 'This worktree does not have it.';
    return { ...found, undecided: [{ file: specFile, message: reason }] };
  }
  const files = scripts.filter(
    (file) => scripts.length === 1 || names.some((name) => sources.text(file).includes(name)),
  );
  const tracer = new Tracer(sources, files);
  const reads = new Map<Value, Place>();
  tracer.trace({
    onRead(value, at) {
      // Imports and exports have no line, and do not count as uses of the schema.
      if (at.line > 0 && files.includes(at.file) && !reads.has(value)) reads.set(value, at);
    },
  });
  const flaws = scripts.flatMap((file) => sources.flaws.get(file) ?? []);
  const types = new Map(files.flatMap((file) => typeUses(tracer, subject, file)));

  for (const name of names) {
    const schema = fieldOf(tracer.modules.load(specFile), name);
    const use = schema && (reads.get(schema) ?? types.get(schema));
    if (use) found.checked.push({ path: name, result: 'valid', ...use });
    if (use && !reads.has(schema))
      found.warnings.push({
        ...use,
        message: `${name} is used only for its type, so nothing is checked at run time.`,
      });
    if (use || !path || flaws.length > 0) continue;
    found.checked.push({ path: name, result: 'invalid' });
    found.errors.push(explainAbsence(tracer, subject, files, name, schema));
  }
  found.undecided.push(...flaws);
  if (found.checked.length === 0 && flaws.length === 0)
    found.undecided.push({ file: specFile, message: `None of its schemas is used in ${label}.` });
  return found;
}

/** `typeof User`, as in `z.infer<typeof User>`. */
function typeUses(tracer: Tracer, { sources }: Subject, file: string): [Value, Place][] {
  const root = sources.parse(file)?.root;
  const scope = tracer.modules.scopeOf(file);
  if (!root || !scope) return [];
  return descendants(root, 'type_query').map((query) => {
    const [first = '', ...rest] = partsOf(query)[0]?.text().split('.') ?? [];
    return [
      rest.reduce((owner, name) => memberOf(owner, name), lookUp(scope, first)),
      { file, line: lineOf(query) },
    ];
  });
}

function explainAbsence(
  tracer: Tracer,
  { sources, specFile, label }: Subject,
  files: string[],
  name: string,
  schema: Value | undefined,
) {
  for (const file of files) {
    const [root, scope] = [sources.parse(file)?.root, tracer.modules.scopeOf(file)];
    const mention =
      root &&
      descendants(root, 'identifier', 'shorthand_property_identifier_pattern').find(
        (node) => node.text() === name,
      );
    if (!mention || !scope) continue;
    const local = mention.parent()?.field('alias')?.text() ?? name;
    const problem =
      lookUp(scope, local) === schema
        ? 'is imported but never used'
        : `here is not the one that ${specFile} exports`;
    return { file, line: lineOf(mention), message: `${name} ${problem}.` };
  }
  return {
    file: files.length === 1 ? label : specFile,
    line: 1,
    message: `Nothing in ${label} imports ${name} from ${specFile}.`,
  };
}
