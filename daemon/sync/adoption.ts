import { ANYONE, type Shelf } from '../store/records.ts';
import { asIfPulled, type Link } from './links.ts';
import { shelfKey } from './registry.ts';

/** Where a push, sync or watch sends folders. */
export interface Destination {
  /** Folders that have no link go to the first. */
  shelves: [Shelf, ...Shelf[]];
  /** The shelves whose links are followed. Any, if the user named no destination. */
  follow?: Shelf[];
  group?: string;
  /** Records of the shelf that have no folder get one. */
  mirror?: boolean;
}

const isAmong = (shelves: Shelf[], shelf: Shelf): boolean => shelves.map(shelfKey).includes(shelfKey(shelf));

/** What the folders that `materialize` wrote are to a command. A `copy` is the link that it left. Does no I/O. */
export class Adoption {
  constructor(
    private readonly registry: string,
    private readonly destination: Destination,
  ) {}

  /** An exact copy of one of the destination's skills is as good as a pulled one. Only `sync` would have pulled a `server` one. */
  linksOf(copy: Link | undefined): Link[] {
    const pulled = copy && this.isOfDestination(copy) && asIfPulled(copy);
    return pulled && (pulled.record.source === 'mirrored' || this.destination.mirror) ? [pulled] : [];
  }

  isOfDestination(copy: Link): boolean {
    const { registry, record } = copy;
    const { shelves, group = record.group } = this.destination;
    const isOnShelf = registry === this.registry && isAmong(shelves, record);
    return (isOnShelf || this.staysPrivate(copy)) && record.source !== 'filesystem' && record.group === group;
  }

  /** An edit to a copy of a user's own skill goes to that user's scope, unless the command names another. */
  staysPrivate({ registry, record }: Link): boolean {
    const { follow = [record] } = this.destination;
    return registry === this.registry && record.user !== ANYONE && isAmong(follow, record);
  }
}
