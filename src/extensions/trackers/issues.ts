import type { Context } from '../../engine/context.ts';
import type { ImportedIssues } from '../../engine/feature.ts';
import { ImportFindings } from './findings.ts';
import { readGithub } from './formats/github.ts';
import { importInput } from './importing.ts';
import { importRequest } from './schemas.ts';

/** Issues that were fetched from GitHub meet those of an earlier `baton import` as one source. */
export async function importIssues(
  ctx: Context,
  repo: string,
  issues: unknown[],
): Promise<ImportedIssues> {
  if (issues.length === 0) return { created: 0, updated: 0, taskIds: new Map(), notes: [] };
  const sources = ctx.store.db
    .selectFrom('import_sources')
    .where('format', '=', 'github')
    .where(({ eb, fn }) => eb(fn<string>('lower', ['name']), '=', repo.toLowerCase()));
  const earlier = await sources.select(['name', 'path']).orderBy('id').executeTakeFirst();
  const reading = new ImportFindings();
  const source = {
    ...readGithub(issues, reading),
    name: earlier?.name ?? repo,
    warning: undefined,
  };
  const { created, updated, findings } = await importInput(
    ctx,
    { name: repo, path: earlier?.path ?? undefined, format: 'github', sources: [source] },
    importRequest.parse({}),
    reading,
  );
  const tasks = await sources
    .innerJoin('imported_tasks', 'source_id', 'id')
    .select(['external_id', 'task_id'])
    .orderBy('id', 'desc')
    .execute();
  return {
    created,
    updated,
    taskIds: new Map(tasks.map(({ external_id, task_id }) => [external_id, task_id])),
    notes: findings
      .filter(({ outcome, code }) => outcome === 'lost' || code === 'KEPT')
      .map(({ where, message }) => `${where} ${message}`),
  };
}
