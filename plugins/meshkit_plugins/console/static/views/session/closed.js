// Sessions and projects that take no work, as the host would refuse it.

import { projectById } from "../../host/records.js";
import { badge } from "../../ui/parts.js";
import { label } from "../../ui/words.js";

/** @typedef {Wire["Session"] | Wire["Project"]} Place */

/** `archived`, or a state such as `paused`. @param {Place | undefined} place */
const standing = (place) =>
  !!place && (place.archived ? "archived" : place.state !== "active" && place.state);

/** @param {Place | undefined} place */
const projectOver = (place) =>
  place && "projectId" in place ? projectById(place.projectId) : undefined;

/** Why it takes no work from anybody, if it takes none. @param {Place | undefined} place */
export function shutBecause(place) {
  const [own, above] = [standing(place), standing(projectOver(place))];
  if (above) return `This session's project is ${above}. Reopen the project first`;
  return (
    own && `This ${place?.id.startsWith("prj_") ? "project" : "session"} is ${own}. Reopen it first`
  );
}

/** Why only its own client may change it, if that is so. @param {Wire["Session"] | undefined} session */
export function foreignBecause(session) {
  const transport = session?.origin?.transport ?? "http";
  const client = transport === "acp" ? "editor" : "channel";
  return transport !== "http" && `This session takes messages only from its ${client}`;
}

/** Why a person can't write to it from here, if they can't. @param {Wire["Session"] | undefined} session */
export const closedBecause = (session) => foreignBecause(session) || shutBecause(session);

/** @param {Place | undefined} place */
export function shutBadge(place) {
  const [own, above] = [standing(place), standing(projectOver(place))];
  return above ? badge(`Project ${above}`) : own && badge(label(own));
}
