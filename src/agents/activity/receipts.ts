import type { Tx } from '../../engine/context.ts';

/**
 * Records a key, and returns whether it was new. Later calls return false until its receipt is
 * discarded.
 */
export async function isFirstTime(tx: Tx, key: string, keptFor: number): Promise<boolean> {
  const added = await tx.db
    .insertInto('hook_receipts')
    .values({ key, expires_at: tx.now + keptFor })
    .onConflict((conflict) => conflict.doNothing())
    .returning('key')
    .execute();
  return added.length > 0;
}

export async function discardOldReceipts(tx: Tx): Promise<void> {
  await tx.db.deleteFrom('hook_receipts').where('expires_at', '<', tx.now).execute();
}
