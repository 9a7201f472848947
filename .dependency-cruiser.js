/** Lowest first. A layer imports only from its own folder and from the layers before it. */
const LAYERS = [
  ['kernel/'],
  ['store/', 'repo/'],
  ['engine/'],
  ['features/'],
  ['hub\\.ts'],
  ['clients/'],
  ['runner/'],
  ['frontends/', 'index\\.ts'],
];

const layering = LAYERS.slice(0, -1).map((layer, index) => ({
  name: `${layer[0].replace(/\W.*/, '')}-imports-downward`,
  severity: 'error',
  from: { path: `^src/(${layer.join('|')})` },
  to: {
    path: `^src/(${LAYERS.slice(index + 1)
      .flat()
      .join('|')})`,
  },
}));

export default {
  forbidden: [
    ...layering,
    {
      name: 'store-and-repo-stand-apart',
      severity: 'error',
      from: { path: '^src/(store|repo)/' },
      to: { path: '^src/(store|repo)/', pathNot: '^src/$1/' },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    },
    {
      name: 'no-development-packages',
      severity: 'error',
      from: { path: '^src/' },
      to: { dependencyTypes: ['npm-dev'], dependencyTypesNot: ['type-only', 'npm'] },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'node', 'default'],
    },
  },
};
