import * as z from 'zod';

/** The token travels with every request, so plain HTTP may only stay on this machine. */
const SAFE_ADDRESS =
  /^(https:\/\/[^\s/@]+|http:\/\/(localhost|127(\.\d+){3}|\[::1\])(:\d+)?)(\/|$)/i;

export const githubSettings = {
  github: z
    .object({
      repo: z
        .string()
        .trim()
        .regex(/^[\w.-]+\/[\w.-]+$/, 'must be owner/name.')
        .optional()
        .describe('The repository, as owner/name. Default: from the address of the remote.'),
      api_url: z
        .string()
        .trim()
        .refine(
          (address) => SAFE_ADDRESS.test(address) && URL.canParse(address),
          'must be an https address, such as https://github.example.com/api/v3.',
        )
        .default('https://api.github.com')
        .describe('The REST API. For GitHub Enterprise Server, https://HOST/api/v3.'),
      pull_request_per: z
        .enum(['plan', 'task'])
        .default('plan')
        .describe("One pull request for a plan's branch, or one for each task."),
      auto_push: z
        .boolean()
        .default(false)
        .describe(
          'Do what `baton pr` does at the end of a run, and keep open pull requests current.',
        ),
      issue_label: z
        .string()
        .trim()
        .regex(/^[^,]+$/, 'must be one label, with no comma.')
        .optional()
        .describe('Issues with this label become tasks, also while Baton polls.'),
      poll_seconds: z
        .number()
        .min(1)
        .max(86_400)
        .default(60)
        .describe('How often `baton serve` and `baton run --wait` ask GitHub for news.'),
    })
    .prefault({})
    .describe('Pull requests and issues on GitHub.'),
};
