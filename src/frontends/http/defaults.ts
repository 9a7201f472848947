/** Apart from the server, so that the command's help can name them without loading it. */
export const SERVER_DEFAULTS = {
  host: '127.0.0.1',
  port: 7420,
  /** Requests a minute for each token: room for a fleet that shares one. */
  rateLimit: 30_000,
  /** How long the token in a printed link lasts. A page stays signed in across restarts. */
  linkDays: 7,
} as const;
