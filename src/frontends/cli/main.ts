/** Runs one command line, and returns its exit code. */
export async function main(argv: string[]): Promise<number> {
  // `baton list | head` closes the pipe early, which is no failure of ours.
  process.stdout.on('error', () => {});
  const [command, client = ''] = argv;
  // An agent waits for a hook after each of its tools, so a hook loads none of the other commands.
  if (command === 'hook' && argv.length === 2 && !client.startsWith('-') && !process.stdin.isTTY) {
    const { serveHook } = await import('./hook.ts');
    await serveHook(client);
    return 0;
  }
  const { runCli } = await import('./program.ts');
  return runCli(argv);
}
