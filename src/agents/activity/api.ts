export { collectToolUses } from './collecting.ts';
export { endConversation, reminderFor } from './conversations.ts';
export { type ToolNote, toolNotes } from './tool-notes.ts';
