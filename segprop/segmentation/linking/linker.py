"""From frame to frame. Things do not fuse, so two that become one piece are cut apart again, unless one of
them was itself only a passing piece of the other."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from segprop.core.objects import Object, union
from segprop.segmentation.linking.blobs import Blobs, cover, divided, moved, touch
from segprop.segmentation.linking.found import FIRM, REMOVED, SPECK, Found
from segprop.segmentation.linking.lineage import BRIEF, LARGE, SMALL, Lineage
from segprop.segmentation.linking.pairing import DEAREST, Costs, find_drift, nearest

LONGEST_GAP = 3  # frames
COVERED = 0.5  # of an object, by the piece that it has gone into
SAME_SHAPE = 0.7  # the share of two objects that lies on the one that they were
MEMORY = 0.5  # the weight of the earlier steps in a velocity


@dataclass
class Live:
    """A track that may go on."""

    stretch: int
    shape: Object
    centre: np.ndarray
    size: float
    velocity: np.ndarray
    ahead: np.ndarray
    """How far it should have come since it was seen."""
    gap: int = 0
    parted: int = 0
    """The frames in a row in which it has been pieces that touch."""


class Linker:
    def __init__(self, steps: np.ndarray) -> None:
        self.lineage, self._steps, self._frame = Lineage(), steps, -1
        self._live: list[Live] = []
        self._usual: dict[int, float] = {}
        self._moments = np.array([0, 1e-9])  # of velocities with the next step, and with themselves

    def step(self, found: Found) -> list[Object]:
        """The frame's objects as they are counted, each with its stretch for a number."""
        self._frame += 1
        objects, states, live = found.objects.members, found.states, self._live
        seen = Blobs.of(objects, self._steps)
        drift, costs = self._predict(seen)
        owners = costs.assign(np.array([each.gap for each in live], int))
        claims = {column: [row] for column, row in enumerate(owners.tolist()) if row >= 0}
        self._add_guests(costs, claims, objects)
        new = [column for column, state in enumerate(states) if column not in claims and state != SPECK]
        pieces = self._pieces(costs, claims, np.array(new, int))

        shown: list[tuple[int, Object, int, Live | None]] = []  # stretch, object, state, and its past
        for column, rows in claims.items():
            owner, *guests = self._distinct([live[row] for row in rows], states[column])
            parts, own = [objects[column]], [column, *pieces.get(column, ())]
            owner.parted = (owner.parted + 1) * (len(own) > 1)
            if len(own) > 1 and not self._are_one(
                owner, [objects[each] for each in own], {states[each] for each in own}
            ):
                before = moved(owner.shape, owner.ahead / self._steps)
                fit = cover(union([objects[each] for each in own]), before)
                self.lineage.stretches[owner.stretch].had_their_shape = fit > SAME_SHAPE
                for each in own:
                    daughter = self.lineage.begin(objects[each].class_id, self._frame, owner.stretch)
                    self.lineage.stretches[daughter].is_cut = states[each] == FIRM
                    shown.append((daughter, objects[each], states[each], None))
                continue
            if len(own) > 1:
                parts = [union([objects[each] for each in own])]
            elif guests:
                shapes = [moved(each.shape, each.ahead / self._steps) for each in (owner, *guests)]
                parts = divided(objects[column], shapes, self._steps)
            pairs = zip((owner, *guests), parts, strict=True)
            shown += [(each.stretch, part, states[column], each) for each, part in pairs if part.mask.any()]
        for column in sorted(set(new) - set().union(*pieces.values())):
            stretch = self.lineage.begin(objects[column].class_id, self._frame)
            shown.append((stretch, objects[column], states[column], None))

        claimed = {row for rows in claims.values() for row in rows}
        missed = (each for row, each in enumerate(live) if row not in claimed and each.gap < LONGEST_GAP)
        self._live = self._extend(shown, drift) + [replace(each, gap=each.gap + 1) for each in missed]
        return [replace(one, number=stretch) for stretch, one, *_ in shown]

    def _predict(self, seen: Blobs) -> tuple[np.ndarray, Costs]:
        """A velocity counts as far as those of this clip have foretold the next step."""
        live, persistence = self._live, np.clip(np.divide(*self._moments), 0, 1)
        centres, ahead, velocities = (
            np.reshape([getattr(each, name) for each in live], (-1, len(self._steps)))
            for name in ("centre", "ahead", "velocity")
        )
        ahead = ahead + persistence * velocities
        sizes, class_ids = [each.size for each in live], [each.shape.class_id for each in live]
        expected = Blobs(centres + ahead, np.array(sizes), np.array(class_ids, int))
        drift = find_drift(expected, seen)
        for each, own in zip(live, ahead + drift, strict=True):
            each.ahead = own
        return drift, Costs.of(expected._replace(centres=expected.centres + drift), seen)

    def _add_guests(self, costs: Costs, claims: dict[int, list[int]], objects: tuple[Object, ...]) -> None:
        """A track that finds no object has gone into another's, if the two together explain that better."""
        claimed = {rows[0] for rows in claims.values()}
        lost = np.array([row for row in range(len(self._live)) if row not in claimed], int)
        rows, columns = nearest(costs.expected.only(lost), costs.seen, 3)
        for row, column in zip(lost[rows].tolist(), columns.tolist(), strict=True):
            if row in claimed or column not in claims:
                continue
            own, host, after = self._live[row], claims[column][:1], costs.seen.only([column])
            before = costs.expected.only(host)
            for other in claims[column][1:]:
                before = before.together(costs.expected.only([other]))
            alone, both = (
                costs.between(host, each, after)
                for each in (before, before.together(costs.expected.only([row])))
            )
            if both < alone and cover(moved(own.shape, own.ahead / self._steps), objects[column]) > COVERED:
                claims[column].append(row)
                claimed.add(row)

    def _pieces(self, costs: Costs, claims: dict[int, list[int]], new: np.ndarray) -> dict[int, list[int]]:
        """An object without a track has come out of another, if the two together follow that one better."""
        alone = np.array([column for column, rows in claims.items() if len(rows) == 1], int)
        rows = np.array([claims[column][0] for column in alone.tolist()], int)
        own, others = nearest(costs.seen.only(new), costs.expected.only(rows), 3)
        new, alone, rows = new[own], alone[others], rows[others]
        before, after, other = costs.expected.only(rows), costs.seen.only(alone), costs.seen.only(new)
        both = after.together(other)
        both = both._replace(sizes=before.sizes.clip(both.sizes / 2, both.sizes))  # a mother may condense
        gains = costs.between(rows, before, after) - costs.between(rows, before, both)
        gains[costs.between(rows, before, other._replace(sizes=before.sizes)) > DEAREST] = 0
        pieces, taken = defaultdict(list), set()
        for pair in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]:
            if new[pair] not in taken:
                pieces[int(alone[pair])].append(int(new[pair]))
                taken.add(new[pair])
        return pieces

    def _distinct(self, claimants: list[Live], state: int) -> list[Live]:
        """Those that stay apart within one piece. The others were mere pieces, or the user joins them."""
        if len(claimants) == 1:
            return claimants
        stretches = self.lineage.stretches
        owner, *others = sorted(claimants, key=lambda each: (-stretches[each.stretch].frames, -each.size))
        distinct, first = [owner], stretches[owner.stretch]
        for each in others:
            own, usual = stretches[each.stretch], self._usual[each.shape.class_id]
            are_whole = min(each.size, owner.size) > SMALL * usual and each.size + owner.size > LARGE * usual
            is_sister = own.mother is not None and own.mother == first.mother
            is_piece = own.frames <= BRIEF and not own.is_firm and (is_sister or not are_whole)
            if state == FIRM or is_piece:
                self.lineage.join(owner.stretch, each.stretch)
                first.is_joined |= state == FIRM
            else:
                distinct.append(each)
        return distinct

    def _are_one(self, owner: Live, pieces: list[Object], states: set[int]) -> bool:
        """Pieces that touch are, until they have lasted and each could be an object. So is what the user
        joined, for as long as its pieces keep as close as they were."""
        if states & {FIRM, REMOVED}:
            return False
        blobs = Blobs.of(pieces, self._steps)
        if self.lineage.stretches[owner.stretch].is_joined:
            return bool((np.ptp(blobs.centres, axis=0) / self._steps < owner.shape.mask.shape).all())
        are_whole = blobs.sizes.min() > SMALL * self._usual[owner.shape.class_id]
        return touch(pieces) and not (are_whole and owner.parted > BRIEF)

    def _extend(self, shown: list[tuple[int, Object, int, Live | None]], drift: np.ndarray) -> list[Live]:
        blobs, live = Blobs.of([each[1] for each in shown], self._steps), []
        for class_id in np.unique(blobs.class_ids).tolist():
            self._usual[class_id] = float(np.median(blobs.sizes[blobs.class_ids == class_id]))
        still = np.zeros(len(self._steps))
        for (stretch, one, state, past), centre, size in zip(shown, blobs.centres, blobs.sizes, strict=True):
            own, velocity = self.lineage.stretches[stretch], still
            if past and not past.gap:
                velocity = centre - past.centre - drift
                if own.frames > 1:
                    self._moments += past.velocity @ velocity, past.velocity @ past.velocity
                    velocity = MEMORY * past.velocity + (1 - MEMORY) * velocity
            elif past:
                velocity = past.velocity
            own.extend(self._frame, size / self._usual[one.class_id])
            own.number, own.is_firm = own.number or one.number, own.is_firm or state == FIRM
            own.is_removed |= state == REMOVED
            live.append(Live(stretch, one, centre, size, velocity, still, 0, past.parted if past else 0))
        return live
