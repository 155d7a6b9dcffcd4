"""Scores, and questions about new documents."""

from typing import Annotated

from fastapi import Query, Request, Response

from app.api.answering import answer, finished_model, model_headers
from app.api.encoding import json_response, table_response
from app.api.routes.models import ModelReference
from app.api.routing import new_router
from app.api.schemas import answers, queries
from app.api.schemas.bodies import Documents
from nptot_core.table import Table

router = new_router("/v1/models/{id}", "scores and inference")


@router.get("/evaluation", response_model=answers.Evaluation)
def get_evaluation(request: Request, id: ModelReference) -> Response:
    """The scores on the held-out documents, and the fit's trace.

    curl localhost:8000/v1/models/speeches/evaluation
    """
    return answer(request, id, lambda model: model.evaluation())


@router.post("/evaluate", response_model=answers.Evaluated)
def evaluate_documents(request: Request, id: ModelReference, body: Documents) -> Response:
    """The same scores on the documents sent. Nothing is stored, so a read-only key may ask.

        curl localhost:8000/v1/models/speeches/evaluate \\
          -d '{"documents": [{"timestamp": "1847", "text": "The war with Mexico over Texas"}]}'
    """
    stored, model = finished_model(request, id)
    return json_response({"model_id": stored.id, **model.evaluate(body.documents)})


@router.post("/infer", response_model=answers.Inferences)
def infer_topics(
    request: Request, id: ModelReference, body: Documents, query: Annotated[queries.InferQuery, Query()]
) -> Response:
    """Each document's topics, and its likely date from its words alone. A read-only key may ask.

        curl localhost:8000/v1/models/speeches/infer \\
          -d '{"documents": [{"text": "The war with Mexico over Texas"}]}'
    """
    stored, model = finished_model(request, id)
    table = Table.from_rows(answers.Inference.model_fields, model.infer(body.documents, level=query.level))
    return table_response(request, query, table, {"model_id": stored.id}, model_headers(stored))
