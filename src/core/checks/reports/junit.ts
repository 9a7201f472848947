import { parseXml, XmlElement } from '@rgrove/parse-xml';
import { type Failure, NAME_SEPARATOR, type Report, reportOn, type TestOutcome } from './report.ts';

/** Undefined for anything but a JUnit report, such as other XML or a file that was left half written. */
export function readJunit(xml: string): Report | undefined {
  const tests: TestOutcome[] = [];
  const failures: Failure[] = [];
  try {
    const { root } = parseXml(xml, { ignoreUndefinedEntities: true });
    if (!root || !/^testsuites?$/.test(root.name)) return undefined;
    for (const testCase of testCasesIn(root)) {
      const { classname, name: title, file } = testCase.attributes;
      // Some runners give the whole name as the class too, and node:test gives all the class "test".
      const isGroup = classname && classname !== title && classname !== 'test';
      const name = [isGroup ? classname : [], title ?? []].flat().join(NAME_SEPARATOR);
      const notes = elementsIn(testCase);
      const isSkipped = notes.some((note) => note.name === 'skipped');
      const error = notes.find((note) => /^(failure|error)$/.test(note.name));
      const outcome = isSkipped ? 'skipped' : error ? 'failed' : 'passed';
      tests.push({ name, outcome, ...(file && { file }) });
      if (!error || isSkipped) continue;
      failures.push({ name, detail: (error.text || error.attributes.message || '').split('\n') });
    }
  } catch {
    return undefined;
  }
  return reportOn(tests, failures);
}

function elementsIn(parent: XmlElement): XmlElement[] {
  return parent.children.filter((child) => child instanceof XmlElement);
}

function testCasesIn(parent: XmlElement, found: XmlElement[] = []): XmlElement[] {
  for (const child of elementsIn(parent)) {
    if (child.name === 'testcase') found.push(child);
    else testCasesIn(child, found);
  }
  return found;
}
