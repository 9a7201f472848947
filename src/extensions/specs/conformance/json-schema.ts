import type { ErrorObject } from 'ajv';
import { BatonError } from '../../../kernel/errors.ts';
import { readSpecFile } from '../drift.ts';
import { lineFinder, parseData, pointerKeys } from '../formats/data-files.ts';
import type { JsonSchemaDocument } from '../formats/json-schema.ts';
import { type ConformanceFinding, type Findings, noFindings } from './findings.ts';
import type { Subject } from './subject.ts';

export const DATA_FILE = /\.(json|ya?ml)$/i;

const MOST_ERRORS = 50;

export async function checkData(
  document: JsonSchemaDocument,
  { sources, files, path, specFile, label }: Subject,
): Promise<Findings> {
  const found = noFindings();
  const validate = await document.compile(path);
  const dataFiles = files.filter((file) => DATA_FILE.test(file) && file !== specFile);
  if (dataFiles.length === 0)
    found.undecided.push({
      file: specFile,
      message: `A JSON Schema judges JSON and YAML files, and there is none in ${label}.`,
    });
  for (const file of dataFiles) {
    const text = readSpecFile(sources.worktree, file);
    let errors: ConformanceFinding[];
    try {
      validate(await parseData(text, file));
      errors = describe(validate.errors ?? [], file, text);
    } catch (error) {
      if (!(error instanceof BatonError)) throw error;
      errors = [{ file, line: Number(error.details.line ?? 1), message: error.message }];
    }
    found.errors.push(...errors.slice(0, MOST_ERRORS));
    if (errors.length > MOST_ERRORS)
      found.not_checked.push(
        `${errors.length - MOST_ERRORS} more errors in ${file} are not listed.`,
      );
    found.checked.push({
      path: path || '#',
      result: errors.length > 0 ? 'invalid' : 'valid',
      file,
      line: 1,
    });
  }
  return found;
}

function describe(errors: ErrorObject[], file: string, text: string): ConformanceFinding[] {
  if (errors.length === 0) return [];
  const lineAt = lineFinder(text);
  return errors.map(({ instancePath, message, params }) => {
    const extra: string | undefined = params.additionalProperty ?? params.unevaluatedProperty;
    const detail =
      extra ?? params.allowedValues?.map((value: unknown) => JSON.stringify(value)).join(', ');
    const line = lineAt([...pointerKeys(instancePath), ...(extra === undefined ? [] : [extra])]);
    return {
      file,
      line,
      message: `${instancePath || 'The document'} ${message}${detail ? `: ${detail}` : ''}.`,
    };
  });
}
