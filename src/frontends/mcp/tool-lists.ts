// The build replaces this module with the values that it exports, so they must be plain JSON.
import { describeTool, toolsIn } from './tools.ts';

export const TOOL_LISTS = {
  all: toolsIn('all').map(describeTool),
  worker: toolsIn('worker').map(describeTool),
};
