import { type BatonError, messageOf, unavailable } from '../kernel/errors.ts';
import { type DatabaseKind, type Engine, READ_VERSION } from './engines/engine.ts';
import { columnTypes, type Migration } from './schema/migration.ts';

/** Brings the schema up to date: once, however many processes try, and all or nothing. */
export async function migrate(
  engine: Engine,
  kind: DatabaseKind,
  migrations: readonly Migration[],
): Promise<void> {
  if ((await storedVersion(engine)) === migrations.length) return;

  await engine.transact('exclusive', async ({ execute, schemaVersion }) => {
    if (schemaVersion > migrations.length) throw schemaTooNew(schemaVersion, migrations.length);
    if (schemaVersion === migrations.length) return;
    // Taken while the lock is held, so that the copy is exactly what the migration starts from.
    if (schemaVersion > 0) await engine.backUpBeforeMigration(schemaVersion);
    for (const migration of migrations.slice(schemaVersion)) {
      try {
        for (const statement of migration.statements(columnTypes(kind))) {
          await execute(statement, []);
        }
      } catch (error) {
        throw unavailable(
          'MIGRATION_FAILED',
          `The database could not be upgraded at step "${migration.name}": ${messageOf(error)}. ` +
            'It is unchanged. Remove the cause and retry, or keep using the earlier Baton.',
        );
      }
    }
    await execute(`insert into schema_version (version) values (${migrations.length})`, []);
  });
}

export async function storedVersion(engine: Engine): Promise<number> {
  const { rows } = await engine.read(READ_VERSION, []);
  const [{ version }] = rows as [{ version: number }];
  return version;
}

export function schemaTooNew(stored: number, known: number): BatonError {
  return unavailable(
    'SCHEMA_TOO_NEW',
    `The database has schema version ${stored}, and this Baton knows versions up to ${known}. ` +
      'Upgrade Baton and restart this process.',
  );
}
