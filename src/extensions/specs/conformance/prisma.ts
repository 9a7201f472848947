import { didYouMean } from '../../../kernel/text.ts';
import type { Call } from '../code/observer.ts';
import { languageOf } from '../code/syntax.ts';
import { Tracer } from '../code/tracer.ts';
import {
  fieldOf,
  GAP,
  itemsOf,
  type Place,
  type Structure,
  textOf,
  type Value,
} from '../code/values.ts';
import { formatLocation } from '../formats/document.ts';
import type { PrismaDocument, PrismaModel } from '../formats/prisma.ts';
import { type Findings, noFindings } from './findings.ts';
import type { Subject } from './subject.ts';

/** No other common library has methods of these names. */
const OWN_QUERIES =
  'find(Unique|First)(OrThrow)?|findMany|(create|update)Many(AndReturn)?|deleteMany';
const QUERIES = `${OWN_QUERIES}|create|update|upsert|delete|count|aggregate|groupBy`;

/** Keys whose value is again made of the same model's fields. */
const OF_FIELDS =
  /^(where|data|select|include|omit|orderBy|cursor|having|create|update|connect|disconnect|set|delete|deleteMany|some|every|none|is|isNot|AND|OR|NOT|_count|_sum|_avg|_min|_max)$/;

/** Keys under a relation whose value is a query of its own. */
const OF_ARGUMENTS = /^(connectOrCreate|createMany|updateMany|upsert)$/;

export function checkQueries({ models }: PrismaDocument, subject: Subject): Findings {
  const found = noFindings(
    "The types of values, fields that are read from a query's result, and raw SQL.",
  );
  const mentionsQuery = new RegExp(`\\.\\s*(${QUERIES})\\b`);
  const files = subject.files.filter(
    (file) => languageOf(file) === 'javascript' && mentionsQuery.test(subject.sources.text(file)),
  );
  const checker = new QueryChecker(models, found);
  new Tracer(subject.sources, files).trace({
    onCall: (call) => void (files.includes(call.at.file) && checker.checkCall(call)),
  });
  found.undecided.push(...subject.files.flatMap((file) => subject.sources.flaws.get(file) ?? []));

  const [wanted] = subject.path.split('.');
  if (wanted && !found.checked.some(({ path }) => path === wanted)) {
    found.undecided.push({
      file: subject.specFile,
      message: `Baton found no query of ${wanted} in ${subject.label}.`,
    });
  } else if (found.checked.length === 0 && found.errors.length === 0) {
    found.undecided.push({
      file: subject.specFile,
      message: `Baton found no Prisma query in ${subject.label}. It reads JavaScript and TypeScript.`,
    });
  }
  return found;
}

class QueryChecker {
  readonly #models: Map<string, PrismaModel>;
  readonly #found: Findings;
  /** The objects that are being checked, one of which may contain itself. */
  readonly #open = new Set<Value>();

  constructor(models: Map<string, PrismaModel>, found: Findings) {
    this.#models = models;
    this.#found = found;
  }

  checkCall({ callee, args, at }: Call): void {
    const [, client = '', property = ''] =
      new RegExp(`^(.*)\\.([^.()]+)\\.(?:${QUERIES})$`).exec(callee.path) ?? [];
    const properties = new Map(
      [...this.#models.values()].map((model) => [
        model.name.charAt(0).toLowerCase() + model.name.slice(1),
        model,
      ]),
    );
    const model = properties.get(property);
    const isUsualName = /(^|\.)(db|tx|trx|client|database)$/.test(client);
    const isOwnQuery = new RegExp(`^(${OWN_QUERIES})$`).test(callee.name);
    const isPrisma =
      /prisma(?:(?!prisma)[^.])*?$|PrismaClient/i.test(client) ||
      (isUsualName && (isOwnQuery || model)) ||
      (isOwnQuery && model);
    if (!isPrisma) return;
    if (property === GAP)
      this.#found.undecided.push({ ...at, message: 'The model is chosen at run time.' });
    else if (!model)
      this.#found.errors.push({
        ...at,
        message: `The schema has no model "${property}".${didYouMean(property, properties.keys())}`,
      });
    else {
      this.#noteUse(model, at);
      this.#checkArguments(model, args[0], at);
    }
  }

  #checkArguments(model: PrismaModel, query: Value | undefined, at: Place): void {
    this.#eachEntry(query, at, (key, value, place) =>
      this.#checkArgument(model, key, value, place),
    );
  }

  #checkArgument(model: PrismaModel, key: string, value: Value, at: Place): void {
    if (key === 'by' || key === 'distinct') {
      for (const name of itemsOf(value).map(textOf))
        if (!name.includes(GAP)) this.#checkField(model, name, undefined, at);
    } else if (OF_ARGUMENTS.test(key)) this.#checkArguments(model, value, at);
    else if (OF_FIELDS.test(key))
      this.#eachEntry(value, at, (name, inner, place) =>
        this.#checkField(model, name, inner, place),
      );
  }

  #checkField(model: PrismaModel, name: string, value: Value | undefined, at: Place): void {
    const type = model.fields.get(name);
    const related = type === undefined ? undefined : this.#models.get(type);
    if (related) {
      this.#noteUse(related, at);
      // A relation takes arguments such as `select` and `some`, or the other model's fields directly.
      this.#eachEntry(value, at, (key, inner, place) => {
        if (related.fields.has(key) || !/^(take|skip|distinct)$/.test(key))
          this.#checkField(related, key, inner, place);
        else this.#checkArgument(related, key, inner, place);
      });
    } else if (type !== undefined || /^_(all|relevance)$/.test(name)) return;
    else if (model.compoundKeys.includes(name))
      this.#eachEntry(value, at, (key, inner, place) => this.#checkField(model, key, inner, place));
    else if (value && (OF_FIELDS.test(name) || OF_ARGUMENTS.test(name)))
      this.#checkArgument(model, name, value, at);
    else {
      this.#found.errors.push({
        ...at,
        message: `${model.name} has no field "${name}".${didYouMean(name, model.fields.keys())}`,
      });
      for (const item of this.#found.checked) if (item.path === model.name) item.result = 'invalid';
    }
  }

  #eachEntry(
    given: Value | undefined,
    at: Place,
    visit: (key: string, value: Value, at: Place) => void,
  ): void {
    for (const value of itemsOf(given)) {
      if (this.#open.has(value)) continue;
      this.#open.add(value);
      if (value.kind === 'structure') this.#eachField(value, at, visit);
      else if (value.kind === 'opaque')
        this.#found.not_checked.push(`The fields that ${formatLocation(at)} is given at run time.`);
      this.#open.delete(value);
    }
  }

  #eachField(
    record: Structure,
    at: Place,
    visit: (key: string, value: Value, at: Place) => void,
  ): void {
    for (const key of record.fields.keys()) {
      const value = fieldOf(record, key);
      if (value && !key.includes(GAP)) visit(key, value, record.places.get(key) ?? at);
    }
    for (const spread of record.bases) this.#eachEntry(spread, at, visit);
  }

  #noteUse({ name }: PrismaModel, at: Place): void {
    if (!this.#found.checked.some(({ path }) => path === name))
      this.#found.checked.push({ path: name, result: 'valid', ...at });
  }
}
