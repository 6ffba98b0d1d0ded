"""mem0 as a program, since its own CLI speaks only to the hosted service. It runs in mem0's environment.

usage: peer_mem0.py add TEXT | search QUERY | serve (JSON-RPC lines, in the shape of MCP's)
"""

import json
import os
import sys

if sys.argv[1] != "serve":
    sys.modules["spacy"] = None  # It is optional, and a process that is timed whole is quicker without it.

from mem0 import Memory

endpoint = os.environ.get("EMBEDDING_ENDPOINT")
embedder = {"provider": "fastembed", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}}
if endpoint:
    embedder = {"provider": "openai", "config": {"model": "local", "api_key": "unused", "openai_base_url": endpoint}}
store = {"path": os.path.expanduser("~/qdrant"), "embedding_model_dims": 384, "on_disk": True}
memory = Memory.from_config(
    {
        "embedder": embedder,
        "vector_store": {"provider": "qdrant", "config": store},
        "llm": {"provider": "openai", "config": {"api_key": "unused"}},  # With infer=False it is never called.
    }
)


def add(text, scope="default", source=""):
    return memory.add(text, user_id=scope, metadata={"source": source}, infer=False)


def search(query, scope="default", limit=10):
    return memory.search(query, filters={"user_id": scope}, top_k=limit, threshold=0)


VERBS = {"add": add, "search": search}
if sys.argv[1] != "serve":
    print(json.dumps(VERBS[sys.argv[1]](sys.argv[2])))
    sys.exit()
for request in map(json.loads, sys.stdin):
    if "id" in request:
        call = request["params"]
        result = VERBS[call["name"]](**call["arguments"]) if request["method"] == "tools/call" else {}
        print(json.dumps({"id": request["id"], "result": {"content": [{"text": json.dumps(result)}]}}), flush=True)
