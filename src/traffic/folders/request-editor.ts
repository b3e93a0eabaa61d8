import { ItemMap } from '../../base/json/long-lists.js';
import type { Json, JsonObject } from '../../base/json/value.js';
import { pack } from '../http/packed-body.js';
import type { Request } from '../http/types.js';
import type { Edit } from '../redact/spans.js';
import { type Editor, editRequest, inJson } from './rewrite.js';

/** Edits a series of requests. A message that several of them share is edited once, and stays shared. */
export class RequestEditor<E extends Edit> {
  private readonly items = new ItemMap<JsonObject, { value: Json; edits: E[] }>();

  /** `find` must give the same edits whenever it is given the same text. */
  constructor(private readonly find: (text: string) => readonly E[]) {}

  /** The edited request, and its edits in the order of `editRequest`. */
  edit(given: Request): { request: Request; edits: E[] } {
    const edits: E[] = [];
    const editor = this.noting(edits);
    editor.item = (item, index) => {
      const known = this.items.get(item, index) ?? this.items.set(item, this.editItem(item), index);
      for (const edit of known.edits) edits.push(edit);
      return known.value;
    };
    const request = editRequest(given, editor);
    if (edits.length > 0) pack(request.body);
    return { request, edits };
  }

  private editItem(item: JsonObject): { value: Json; edits: E[] } {
    const edits: E[] = [];
    return { value: inJson(item, this.noting(edits)), edits };
  }

  private noting(edits: E[]): Editor {
    return (text) => {
      const found = this.find(text);
      for (const edit of found) edits.push(edit);
      return found;
    };
  }
}
