"""The built-in senses: feature extractors, each a function from a Scene to its features."""

from lpn.rules.features import Sense
from lpn.rules.senses import (
    blocks,
    colours,
    copies,
    framing,
    likenesses,
    lines,
    moves,
    neighbours,
    objects,
    offsets,
    panels,
    rays,
    relations,
    repeats,
    sightlines,
    symmetry,
)

_BUILT_IN = (
    *(colours.palette, colours.whereabouts),
    *(neighbours.neighbours, neighbours.distances, blocks.blocks),
    *(rays.rays, rays.rays_past_walls, rays.ray_targets),
    *(lines.lines, lines.places),
    *(objects.parts, objects.shapes, objects.objects, objects.gaps, objects.colour_groups),
    *(symmetry.mirrors, symmetry.mending),
    *(repeats.periods, repeats.continuations, repeats.trails),
    *(offsets.offsets, offsets.halos),
    *(sightlines.sightlines, sightlines.walls, sightlines.leaks),
    *(likenesses.likenesses, likenesses.clusters),
    panels.panels,
    *(relations.relations, relations.keys, relations.nesting),
    *(moves.falling, moves.attraction, moves.alignment),
    *(copies.stamps, copies.completions, copies.enlargements, copies.reflections),
    *(framing.pieces, framing.tiles, framing.source, framing.stretched, framing.earlier),
)
SENSES: dict[str, Sense] = {sense.__name__: sense for sense in _BUILT_IN}
BUILT_IN_NAMES = tuple(SENSES)
