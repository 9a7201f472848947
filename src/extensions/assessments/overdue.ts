import type { Db } from '../../store/sql.ts';

export function overdueAssessors(db: Db, now: number) {
  return db.selectFrom('assessors').selectAll().where('deadline', '<=', now);
}
