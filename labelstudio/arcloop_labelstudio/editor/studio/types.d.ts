/** The parts of Label Studio's editor that the script uses. None is public, so each version must be tested. */

export interface Node {
  $treenode: {
    isAlive: boolean;
    onSnapshot(listener: () => void): () => void;
    applyPatches(patches: { op: "replace"; path: string; value: unknown }[]): void;
  };
}

/** A <Label> or a <Choice>. */
export interface Option {
  _value: string;
  alias: string | null;
  hotkey: string | null;
  background?: string;
  setSelected(isSelected: boolean): void;
}

export interface Tag {
  name: string;
  type: string;
  toname?: string;
  choice?: string;
  perregion?: boolean;
  allownested?: boolean;
  isLabeling?: boolean;
  isVisible?: boolean;
  resultType: string;
  valueType: string;
  tiedChildren?: Option[];
  perRegionVisible?(): boolean;
  updateFromResult?(value: unknown): void;
}

export interface TextTag {
  name: string;
  type: string;
  _value: string;
  mountNodeRef?: { current: HTMLElement | null };
  activeStates(): Tag[] | null;
  needsUpdate(): void;
}

export interface Result {
  type: string;
  from_name: Tag;
  mainValue: (string | string[])[] | string | undefined;
  setValue(value: unknown[]): void;
}

/** What the backend says of a suggestion, in a region's `meta`. */
export interface Doubts {
  mention: string;
  arcs: { to: string; name: string; why: string }[];
}

export interface Region extends Node {
  id: string;
  cleanId: string;
  type: string;
  object: TextTag;
  text: string | null;
  startOffset: number;
  endOffset: number;
  origin: string;
  hidden: boolean;
  meta: { text?: string[]; arcloop?: Doubts };
  results: Result[];
  _spans: HTMLElement[] | null;
  isReadOnly(): boolean;
  addResult(result: object): void;
  removeResult(result: Result): void;
  updateOriginOnEdit(): void;
  updateAppearenceFromState(): void;
  deleteRegion(): void;
  onClickRegion(event: MouseEvent): void;
}

export interface Relation {
  id: string;
  node1: Region;
  node2: Region;
  direction: "left" | "right" | "bi";
  labels: string[] | null;
  visible: boolean;
  setRelations(names: string[]): void;
  rotateDirection(): void;
}

export interface RelationStore extends Node {
  relations: Relation[];
  orderedRelations: Relation[];
  highlighted: Relation | undefined;
  showConnections: boolean;
  addRelation(from: Region, to: Region): Relation | undefined;
  deleteRelation(relation: Relation): void;
}

/** One of the things that an annotation is sent as. */
export interface Item {
  id?: string;
  type: string;
  from_name?: string;
  to_name?: string;
  origin?: string;
  value?: { start: number; end: number; text?: string | string[]; labels?: string[] };
}

export interface Annotation extends Node {
  names: Map<string, Tag>;
  objects: TextTag[];
  regions: Region[];
  highlightedNode: Region | null;
  hasSelection: boolean;
  isLinkingMode: boolean;
  submissionStarted: number;
  trackedState: Node;
  relationStore: RelationStore;
  regionStore: { selection: Node };
  history: {
    undoIdx: number;
    hasChanges: boolean;
    freeze(key: string): void;
    unfreeze(key: string): void;
    safeUnfreeze(key: string): void;
    set(step: number): void;
    setReplaceNextUndoState(replaces: boolean): void;
  };
  autosave?(): void;
  isReadOnly(): boolean;
  selectArea(region: Region): void;
  unselectAll(): void;
  serializeAnnotation(): Item[];
  deserializeResults(items: Item[]): void;
  updateAppearenceFromState(): void;
}

export interface Editor extends Node {
  config: string;
  task: { id: number };
  isSubmitting: boolean;
  showingSettings: boolean;
  showingDescription: boolean;
  settings: { enableHotkeys: boolean };
  annotationStore: { selected: Annotation | null; selectedHistory: Annotation | null; viewingAll: boolean };
  events: { invoke(name: string, ...values: unknown[]): unknown };
  setFlags(flags: { awaitingSuggestions: boolean }): void;
}

declare global {
  interface Window {
    Htx?: Editor;
    APP_SETTINGS?: { hostname: string; version: { release?: string } };
    arcloopStarted?: boolean;
  }
}
