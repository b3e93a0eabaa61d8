// A cassette has placeholders for the project, home and temporary folders. A run works with the real ones.
import { cached } from '../base/lists.js';
import type { Interaction } from '../cassette/types.js';
import { FolderFinder, type Found } from '../traffic/folders/finder.js';
import { type Folders, isCommonplace, mapFolders, ROLES, type Role } from '../traffic/folders/folders.js';
import { Move, type ReadPath, Relocation } from '../traffic/folders/relocation.js';
import { RequestEditor } from '../traffic/folders/request-editor.js';
import { type Editor, editMessages, editReply } from '../traffic/folders/rewrite.js';
import type { Reply, Request } from '../traffic/http/types.js';
import { withoutLongHistory } from '../traffic/match/history.js';
import { readPrompt } from '../traffic/providers/read.js';
import type { Redactor } from '../traffic/redact/redactor.js';

const MOST_PATHS = 1000;

/** Whether the server knows more of the conversation than this request says. */
function followsById(request: Request): boolean {
  const prompt = readPrompt(withoutLongHistory(request));
  return (prompt?.follows ?? prompt?.thread) !== undefined;
}

export class RunFolders {
  private finder?: FolderFinder;
  private toPortable?: RequestEditor<Found>;
  private readonly moves = new Map<string, Move>();
  /** The folders that the run's requests have named. */
  private readonly sent = new Set<Role>();
  /** The paths in the requests that have been replayed. */
  private readonly replayed = new Map<string, ReadPath>();

  constructor(
    private readonly own: Folders,
    private readonly redactor: Redactor,
  ) {}

  /** Undefined for a recording that names no folder. */
  relocationOf({ request, folders }: Interaction): Relocation | undefined {
    const move = folders && cached(this.moves, JSON.stringify(folders), () => new Move(folders, this.own));
    return move && new Relocation(request, move);
  }

  /** The reply to play. */
  replyOf({ request, response }: Interaction, relocation: Relocation | undefined): Reply {
    if (!relocation) return response;
    const bearsOn = (role: Role): boolean => role === 'project' || followsById(request);
    const roles = ROLES.filter(bearsOn);
    const earlier = [...this.replayed.values()].filter(({ role }) => roles.includes(role));
    if (this.replayed.size > MOST_PATHS) this.replayed.clear();
    for (const path of relocation.paths) {
      this.sent.add(path.role);
      this.replayed.set(`${path.role} ${path.folder} ${path.below}`, path);
    }
    return relocation.reply(response, earlier);
  }

  /** A new recording as the cassette will have it. */
  portable<T extends Interaction>(interaction: T): T {
    if (interaction.folders || !ROLES.some((role) => this.own[role])) return interaction;
    // A rule that redacts the user's name has changed the folders in the recording too.
    this.finder ??= new FolderFinder(mapFolders(this.own, (path) => [this.redactor.text(path)]));
    const { finder, sent } = this;
    const named = new Set<string>();
    const noted = (found: Found[]): Found[] => {
      for (const { role, folder } of found) {
        named.add(folder);
        sent.add(role);
      }
      return found;
    };
    this.toPortable ??= new RequestEditor((text) => finder.find(text));
    const { request, edits } = this.toPortable.edit(interaction.request);
    noted(edits);
    const inRequest: Editor = (text) => noted(finder.find(text));
    // A model that was never told of `/tmp` or `/app` means no folder of this machine by it.
    const wasTold = (role: Role): boolean => sent.has(role) && (role === 'project' || followsById(request));
    const response = editReply(editMessages(interaction.response, 'client', inRequest), (text) => {
      const found = finder
        .find(text)
        .filter(({ role, folder }) => !isCommonplace(folder) || named.has(folder) || wasTold(role));
      for (const { folder } of found) named.add(folder);
      return found;
    });
    if (named.size === 0) return interaction;
    const folders = mapFolders(this.own, (path) => [this.redactor.text(path)].filter((clean) => named.has(clean)));
    return { ...interaction, request, response, folders };
  }
}
