import type { ServerResponse } from 'node:http';
import type { Dispatcher } from 'undici';
import { messageOf } from '../../base/error.js';
import type { Capture } from '../../recorder/incoming.js';
import type { Delivery } from '../../recorder/mocks/delivery.js';
import { endToEnd, headerValue, pairAsSpelt, pairHeaders } from '../../traffic/http/headers.js';
import type { Header, Reply } from '../../traffic/http/types.js';
import { describeFailure, kindOfFailure } from '../failure.js';
import { ReplyCopy } from './copy.js';
import { breakOff, deliver, sendHead } from './deliver.js';
import { addTrailers, takesTrailers } from './trailers.js';

type Controller = Dispatcher.DispatchController;

const fieldsOf = (raw: unknown): Header[] =>
  pairAsSpelt(((raw ?? []) as Buffer[]).map((bytes) => bytes.toString('latin1')));

/** Passes upstream's bytes to the client as they arrive, and tells the run how the reply ended. */
export class ReplyRelay implements Dispatcher.DispatchHandler {
  private controller?: Controller;
  private copy?: ReplyCopy;
  private settled = false;

  constructor(
    private readonly response: ServerResponse,
    private readonly capture: Capture,
  ) {
    response.once('close', () => this.clientLeft());
    response.on('drain', () => this.controller?.resume());
  }

  /** Also for a run that ends while this is still open. */
  clientLeft(): void {
    if (this.settled) return;
    this.settle('open', 'the client left before the reply was complete.');
    this.controller?.abort(new Error('the client left'));
  }

  onRequestStart(controller: Controller): void {
    this.controller = controller;
    if (this.settled) controller.abort(new Error('the client left'));
  }

  onResponseStart(controller: Controller, status: number): void {
    if (status < 200) return;
    const instead = this.capture.started?.(status);
    if (instead) return void this.answer(instead);
    const fields = fieldsOf(controller.rawHeaders);
    const headers = pairHeaders(fields.flat());
    this.copy = new ReplyCopy(this.response.req.method ?? '', status, headers);
    const announced = this.copy.length === undefined && takesTrailers(this.response) && headerValue(headers, 'trailer');
    this.response.sendDate = false;
    this.response.writeHead(status, [...endToEnd(fields).flat(), ...(announced ? ['Trailer', announced] : [])]);
    // A reply with no body is complete once its head has been seen, so that must wait for the journal.
    if (this.copy.length === 0) this.onResponseEnd();
    else sendHead(this.response);
  }

  onResponseData(controller: Controller, piece: Buffer): void {
    if (this.settled || !this.copy) return;
    this.copy.add(piece);
    // Whatever the client could take for the end goes into the journal before the client sees it.
    const finished = this.copy.size === this.copy.length ? undefined : this.copy.finishedBy(piece);
    if (finished) this.capture.checkpoint?.(finished);
    if (this.copy.size === this.copy.length) this.settle();
    if (this.settled) this.response.end(piece);
    else if (!this.response.write(piece)) controller.pause();
  }

  onResponseEnd(controller?: Controller): void {
    if (this.settled) return;
    const trailers = endToEnd(fieldsOf(controller?.rawTrailers));
    this.copy?.addTrailers(pairHeaders(trailers.flat()));
    this.settle();
    addTrailers(this.response, trailers);
    this.response.end();
  }

  onResponseError(_controller: Controller | undefined, error: Error): void {
    if (this.settled) return;
    if (this.copy) {
      this.settle('cut');
      breakOff(this.response);
    } else this.answer(this.capture.failed(`upstream failed: ${describeFailure(error)}`, kindOfFailure(error)));
  }

  private answer(delivery: Delivery): void {
    this.settled = true;
    deliver(this.response, delivery, 0);
    this.controller?.abort(new Error('the proxy answers instead'));
  }

  private settle(stopped?: Reply['ended'], cause = ''): void {
    if (this.settled) return;
    this.settled = true;
    const { capture } = this;
    let reply: Reply | undefined;
    try {
      reply = this.copy?.reply(stopped);
    } catch (error) {
      capture.lost(this.copy?.status ?? 0, `${messageOf(error)}. To leave this host alone, use --passthrough.`);
      return;
    }
    if (reply) capture.finished(reply);
    else capture.lost(0, cause);
  }
}
