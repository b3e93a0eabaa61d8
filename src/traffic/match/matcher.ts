import { fingerprintOf } from '../../base/json/canonical.js';
import type { Json } from '../../base/json/value.js';
import { headerNames } from '../http/headers.js';
import type { Request } from '../http/types.js';
import { presetsFor } from '../presets/list.js';
import type { Sanitised } from '../redact/sanitised.js';
import { type OtherHeaders, otherHeaders } from './headers.js';
import { longHistoryOf } from './history.js';
import type { MaskedValue } from './masking.js';
import { Masks } from './masks.js';
import { PresetMasks } from './preset-masks.js';
import { rpcIds } from './rpc.js';
import { echoedHeaders, type Mask } from './rules.js';
import { MATCHED_HEADERS, type View, viewOf } from './view.js';

/** What matching needs to know of a request. It is worked out at load and never stored. */
export interface Key {
  exact: string;
  /** The fingerprint with presets and masks applied; the same as `exact` when there are none. */
  masked: string;
  /** The names of the presets that know the request. */
  presets?: readonly string[];
  values: readonly MaskedValue[];
  rpcIds: readonly Json[];
  headers: OtherHeaders;
  historyLength: number;
}

/** The matching rules in force. */
export class Matcher {
  readonly countsHeader: (name: string) => boolean;
  readonly echoesHeader: (name: string) => boolean;
  readonly presets: PresetMasks;
  private readonly masks: Masks;
  /** For a live request that equals a recorded one, the redactor returns the recorded object, whose key is here. */
  private readonly keys = new WeakMap<Request, Key>();
  private readonly comparedViews = new WeakMap<Request, View>();

  constructor(readonly rules: { mask: readonly Mask[]; matchHeaders: readonly string[]; presets?: boolean }) {
    this.countsHeader = headerNames([...MATCHED_HEADERS, ...rules.matchHeaders]);
    this.echoesHeader = headerNames(echoedHeaders(rules.mask));
    this.masks = new Masks(rules.mask);
    this.presets = new PresetMasks(presetsFor(rules));
  }

  key(request: Sanitised<Request>): Key {
    const known = this.keys.get(request);
    if (known) return known;
    const view = this.view(request);
    const exact = fingerprintOf(view);
    const preset = this.presets.apply(view);
    const masking = this.masks.isEmpty ? undefined : this.masks.apply(preset?.view ?? view, request.headers);
    const maskedView = (masking ?? preset)?.view;
    const masked = maskedView ? fingerprintOf(maskedView) : exact;
    const headers = otherHeaders(request.headers, (name, value) => {
      if (preset?.hiddenHeaders.includes(name)) return undefined;
      const isOther = !this.countsHeader(name) && !this.masksHeader(name, request.url);
      return isOther ? this.maskedHeader(name, value, request.url) : undefined;
    });
    const values = [...(preset?.values ?? []), ...(masking?.values ?? [])];
    const [presets, historyLength] = [preset?.names, this.historyLength(request)];
    const key = { exact, masked, presets, headers, values, rpcIds: rpcIds(request.body), historyLength };
    this.keys.set(request, key);
    return key;
  }

  /**
   * How many messages a long history has, and 0 for any other request. Neither a redaction nor a move to other folders
   * changes it, so requests that differ in it cannot match, whatever else they hold.
   */
  historyLength(request: Request): number {
    const history = longHistoryOf(request);
    return !history || this.masks.mayHideMember(history.name, request.url) ? 0 : history.items.length;
  }

  /** What counts of a request, before masks. */
  view(request: Sanitised<Request>, keepsPlaceholders = false): View {
    return viewOf(request, this.countsHeader, keepsPlaceholders);
  }

  maskedView(request: Sanitised<Request>, keepsPlaceholders = false): View {
    const sent = this.view(request, keepsPlaceholders);
    const view = this.presets.apply(sent)?.view ?? sent;
    return this.masks.isEmpty ? view : this.masks.apply(view).view;
  }

  /** With masks and placeholders, and kept: to explain one miss, every recording is looked at. */
  comparedView(request: Sanitised<Request>): View {
    const view = this.comparedViews.get(request) ?? this.maskedView(request, true);
    this.comparedViews.set(request, view);
    return view;
  }

  /** True when a `header` mask hides all of this header, which then neither counts nor makes a hit inexact. */
  masksHeader(name: string, url: string): boolean {
    return this.masks.hidesHeader(name, url);
  }

  /** What is left of a header's value to compare, under masks that hide a part of it. */
  maskedHeader(name: string, value: string, url: string): string {
    return this.masks.isEmpty ? value : this.masks.header(name, value, url);
  }

  with(masks: readonly Mask[]): Matcher {
    return new Matcher({ ...this.rules, mask: [...this.rules.mask, ...masks] });
  }
}
