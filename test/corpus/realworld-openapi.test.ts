import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { newProject, onEachDatabase } from '../support/project.ts';

const SPEC = new URL('../../../shared/data/specs/realworld-openapi.yml', import.meta.url);

onEachDatabase('the RealWorld API', (database) => {
  test.skipIf(!existsSync(SPEC))('has every operation fetched whole over MCP', async () => {
    const text = readFileSync(SPEC, 'utf8');
    const { call } = await newProject({ database, files: { 'openapi.yml': text } }).mcp();
    await call('register_spec', { spec_type: 'openapi', spec_path: 'openapi.yml', lock: true });

    const operations = Object.entries(parse(text).paths).flatMap(([route, item]) =>
      Object.entries(item).map(([method, { operationId }]) => [
        `paths.${route}.${method}`,
        operationId,
      ]),
    );
    expect(operations).toHaveLength(19);
    for (const [path, operationId] of operations) {
      const { content } = await call('get_spec', { spec_type: 'openapi', path });
      expect(content.operationId).toBe(operationId);
      expect(JSON.stringify(content), path).not.toContain('$ref');
    }
  });
});
