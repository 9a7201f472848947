import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** A loopback relay in front of PostgreSQL, whose connections can be cut. */
export async function relayTo(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const serverPort = Number(url.port);
  const clients = new Set();
  let trap: { text: string; sprung: () => void } | undefined;

  const relay = createServer((client) => {
    const server = connect(serverPort, '127.0.0.1');
    let isMarked = false;
    clients.add(client);
    for (const socket of [client, server]) socket.setNoDelay().on('error', () => {});
    server.on('close', () => client.destroy()).pipe(client);
    client.on('close', () => {
      clients.delete(client);
      server.end();
    });
    client.on('data', (bytes) => {
      server.write(bytes);
      isMarked ||= trap !== undefined && bytes.includes(trap.text);
      if (!isMarked || !bytes.includes('commit\0')) return;
      client.destroy();
      trap?.sprung();
      trap = undefined;
    });
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  url.port = String(relay.address().port);

  return {
    url: url.href,
    cutAll() {
      for (const client of clients) client.destroy();
    },
    /** The next transaction that holds this text commits, but its client never hears so. */
    cutAfterCommitOf: (text: string) =>
      new Promise<void>((sprung) => {
        trap = { text, sprung };
      }),
    close: () => relay.close(),
  };
}
