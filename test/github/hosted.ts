import { join } from 'node:path';
import { createEmulator } from 'emulate';
import { onTestFinished, vi } from 'vitest';
import { completeByHand } from '../runner/by-hand.ts';
import { scriptedRun } from '../runner/scripted-run.ts';
import { checkout, scratchFolder } from '../support/repository.ts';
import { startGateway } from './gateway.ts';

export const TOKEN = 'dummy-token-of-the-owner';
const REPO = '/repos/acme/shop';

/** `acme` owns the repository and is Baton's user, `maintainer` may write, and `stranger` may not. */
const SEED = {
  tokens: {
    [TOKEN]: { login: 'acme' },
    maintainer: { login: 'maintainer' },
    stranger: { login: 'stranger' },
  },
  github: {
    users: [{ login: 'acme' }, { login: 'maintainer' }, { login: 'stranger' }],
    repos: [{ owner: 'acme', name: 'shop' }],
  },
};

/** A project whose origin is a local bare repository, and whose GitHub is the emulator. */
export async function hostedProject({ settings = {}, github = {}, ...options } = {}) {
  const origin = checkout(scratchFolder());
  origin.git('init', '--quiet', '--bare', '--initial-branch=main');
  const hosting = await startHosting(origin);
  vi.stubEnv('GH_TOKEN', TOKEN);
  onTestFinished(() => void vi.unstubAllEnvs());
  const project = await scriptedRun({
    ...options,
    settings: { ...settings, github: { repo: 'acme/shop', api_url: hosting.url, ...github } },
  });
  project.git('remote', 'add', 'origin', origin.root);
  project.git('push', '--quiet', 'origin', 'main');
  return {
    ...project,
    origin,
    github: hosting,
    pr: (input = {}) => project.call('open_pull_request', input),
    /** Does a task on top of the integration branch, and lands it. */
    async land(task_id: string, files, fields = {}) {
      const work = (worktree) => {
        if (project.git('branch', '--list', 'baton/integration')) {
          worktree.git('merge', '--quiet', 'baton/integration');
        }
        worktree.write(files);
      };
      await completeByHand(project, task_id, work, fields);
      await project.call('land_work', {});
    },
  };
}

async function startHosting(origin) {
  const emulator = await createEmulator({ service: 'github', port: 0, seed: SEED });
  onTestFinished(() => emulator.close());
  const send = async (token: string, method: string, path: string, body?) => {
    const response = await fetch(emulator.url + path, {
      method,
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
    const content = await response.text();
    const link = response.headers.get('link')?.replace(/http:\/\/[^/]+/g, gateway.url);
    const headers = link ? { link } : {};
    return { status: response.status, headers, data: content ? JSON.parse(content) : undefined };
  };
  const as = (token: string) => async (line: string, body?) => {
    const [method, path] = line.split(' ');
    const { status, data } = await send(token, method, REPO + path, body);
    if (status >= 400) throw new Error(`${line}: ${status} ${data.message}`);
    return data;
  };
  const owner = as(TOKEN);

  // The emulator has no git transport, so each real commit is given a twin there.
  const twins = new Map<string, Promise<string>>();
  const twinOf = (message: string) => {
    const create = async () => {
      const { commit } = await owner('GET /commits/main');
      return (await owner('POST /git/commits', { message, tree: commit.tree.sha, parents: [] }))
        .sha;
    };
    if (!twins.has(message)) twins.set(message, create());
    return twins.get(message);
  };
  const mergedHeads = new Map<number, string>();
  const headOf = ({ number, head }) => mergedHeads.get(number) ?? origin.git('rev-parse', head.ref);

  /** What the emulator lacks, by the path under the repository: a list, a log, or issues' numbers. */
  const extras = new Map();
  const answer = async ({ method, url, headers, body }) => {
    const token = headers.authorization.split(' ')[1];
    const path = url.pathname.replace(REPO, '');
    if (/\/(sub_issues|blocked_by)$/.test(path)) {
      const related = (extras.get(path) ?? []).map((number) => owner(`GET /issues/${number}`));
      return { status: 200, data: await Promise.all(related) };
    }
    if (extras.has(path)) return { status: 200, data: extras.get(path) };
    const [, comments, in_reply_to_id] =
      /^(.*\/comments)\/(\d+)\/replies$/.exec(url.pathname) ?? [];
    if (comments) return send(token, method, comments, { ...body, in_reply_to_id });
    const [commit] = /(?<=^\/commits\/)\w{40}/.exec(path) ?? [];
    const target = commit ? url.pathname.replace(commit, await twinOf(commit)) : url.pathname;
    const reply = await send(token, method, target + url.search, body);
    if (reply.data?.head) reply.data.head.sha = headOf(reply.data);
    return reply;
  };
  const gateway = await startGateway(answer);
  await owner('PUT /collaborators/maintainer', { permission: 'push' });

  const maintainer = as('maintainer');
  const pull = (number: number) => owner(`GET /pulls/${number}`);
  /** A maintainer's own clone, on a branch as the remote has it. */
  const cloneAt = (branch: string) => {
    const folder = join(scratchFolder(), 'clone');
    origin.git('clone', '--quiet', '--branch', branch, origin.root, folder);
    return checkout(folder);
  };
  return {
    ...gateway,
    owner,
    maintainer,
    stranger: as('stranger'),
    extras,
    pull,
    cloneAt,
    /** Reports a check on the pull request's head. */
    async check(number: number, conclusion: string, { name = 'ci', ...output } = {}) {
      const head_sha = await twinOf(headOf(await pull(number)));
      return owner('POST /check-runs', { name, head_sha, status: 'completed', conclusion, output });
    },
    async comment(number: number, comment, who = maintainer) {
      const commit_id = headOf(await pull(number));
      return who(`POST /pulls/${number}/comments`, { commit_id, side: 'RIGHT', ...comment });
    },
    /** Squashes it, both in git and at the emulator. Returns what GitHub calls the commit. */
    async squash(number: number, earlierHead?: string) {
      const head = earlierHead ?? headOf(await pull(number));
      mergedHeads.set(number, head);
      const clone = cloneAt('main');
      clone.git('merge', '--quiet', '--squash', head);
      clone.commit({}, `Squash #${number}`);
      clone.git('push', '--quiet');
      return (await maintainer(`PUT /pulls/${number}/merge`, { merge_method: 'squash' })).sha;
    },
  };
}

export const kinds = ({ news }) => news.map(({ kind }) => kind);
