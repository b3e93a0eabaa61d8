// A path that is in one teammate's folders has a placeholder in their recordings, and is literal in another's.
import type { StoredInteraction } from '../../cassette/types.js';
import { FolderFinder } from '../../traffic/folders/finder.js';
import { type Folders, ROLES } from '../../traffic/folders/folders.js';
import { RequestEditor } from '../../traffic/folders/request-editor.js';
import { type Editor, editReply } from '../../traffic/folders/rewrite.js';

type Side = readonly StoredInteraction[];

function foldersOf(side: Side): Folders {
  const ofRole = (role: keyof Folders) => [...new Set(side.flatMap(({ folders }) => folders?.[role] ?? []))].sort();
  return Object.fromEntries(ROLES.map((role) => [role, ofRole(role)]));
}

/** Both sides, with placeholders for the folders of either. */
export function withSameFolders(before: Side, after: Side): [Side, Side] {
  const isAlike = JSON.stringify(foldersOf(before)) === JSON.stringify(foldersOf(after));
  if (isAlike || before.length === 0 || after.length === 0) return [before, after];
  const finder = new FolderFinder(foldersOf([...before, ...after]));
  const editor: Editor = (text) => finder.find(text);
  const requests = new RequestEditor(editor);
  const edited = (side: Side): Side =>
    side.map((one) => ({
      ...one,
      request: requests.edit(one.request).request,
      response: editReply(one.response, editor),
    }));
  return [edited(before), edited(after)];
}
