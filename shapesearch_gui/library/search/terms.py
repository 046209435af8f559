"""Embeds the words, pictures and models of a compound query."""

from dataclasses import dataclass

import numpy as np

from shapesearch_gui.descriptors.siglip.descriptor import SIGLIP
from shapesearch_gui.descriptors.siglip.names import name_vectors
from shapesearch_gui.errors import DescriptorUnavailable
from shapesearch_gui.library.engine import Engine
from shapesearch_gui.library.search import queries
from shapesearch_gui.library.search.compound import Terms
from shapesearch_gui.library.search.examples import Examples, SortedQuery, open_example
from shapesearch_gui.library.search.looks import Look
from shapesearch_gui.library.store.database import Database
from shapesearch_gui.library.store.setups import Setup
from shapesearch_gui.progress import Progress


@dataclass(frozen=True, eq=False)
class EmbeddedTerms:
    like: Terms
    unlike: Terms
    methods: set[str]  # the descriptors that every model could be embedded with
    entries: set[int]  # the ids of the examples that are in the library
    unwanted_contents: list[int]
    models: list[queries.EmbeddedQuery]  # the wanted ones


def embed_terms(
    database: Database,
    engine: Engine,
    query: SortedQuery,
    setup: Setup,
    up: str | None,
    progress: Progress,
) -> EmbeddedTerms:
    if query.needs_siglip and SIGLIP not in setup.fingerprints:
        raise DescriptorUnavailable(_why_no_siglip(engine, setup))
    like, unlike = (
        [queries.resolve(database, engine, model, setup, up, progress) for model in side.models]
        for side in (query.like, query.unlike)
    )
    methods = set(setup.fingerprints).intersection(*(one.embeddings for one in like + unlike))

    def terms(models: list[queries.EmbeddedQuery], side: Examples, words: str) -> Terms:
        rows = {m: np.vstack([one.embeddings[m] for one in models]) for m in methods if models}
        return Terms(rows, _looks(engine, setup, side, words, progress))

    return EmbeddedTerms(
        terms(like, query.like, query.words),
        terms(unlike, query.unlike, ""),
        methods,
        {one.entry.id for one in like + unlike if one.entry},
        [one.content for one in unlike if one.content],
        like,
    )


def _looks(
    engine: Engine, setup: Setup, side: Examples, words: str, progress: Progress
) -> list[Look]:
    if not words and not side.pictures:
        return []
    from shapesearch_gui.descriptors.inference.query_embedder import PICTURE_SIDE

    weights = engine.weights(setup)
    embedder = engine.query_embedder(weights)
    names = name_vectors(weights.descriptors[SIGLIP].settings.network)
    looks = [Look.of_words(embedder.words(words, progress), names)] if words else []
    for picture in side.pictures:
        progress.check()
        image = open_example(picture, 2 * PICTURE_SIDE)
        looks.append(Look.of_picture(embedder.picture(image, progress), names))
    return looks


def _why_no_siglip(engine: Engine, setup: Setup) -> str:
    needs = "Search by words or pictures needs SigLIP"
    if SIGLIP in engine.weights(setup).methods:
        return f"{needs}, which this library does not have yet. Index it again to add it."
    return f"{needs}, which the weights {setup.weights} do without. Choose the weights default."
