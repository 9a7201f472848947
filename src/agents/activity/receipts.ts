import type { Tx } from '../../engine/context.ts';

/** True for the first to ask about a key, and for nobody else while the receipt is kept. */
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
