/** The items of all of an operation's pages. */
export async function everything(hub, operation, field) {
  const items = [];
  let cursor: string | undefined;
  do {
    const page = await hub.call(operation, { limit: 5000, cursor });
    items.push(...page[field]);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}
