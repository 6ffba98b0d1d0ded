"""Stand-ins for the embedding services. Each keeps its vendor's documented limits, and bills at the list price."""

import re
import zlib

from stand_in import KEY, StandIn

from longmemo.text.terms import terms


def tokens_of(text):
    return len(re.findall(r"[A-Za-z]{1,5}|\S", text))


class Embeddings(StandIn):
    """A text's vector is its bag of words, in which each key of `same` means its value."""

    provider = key_variable = model = path = ""
    nanos_a_token = inputs = input_tokens = request_tokens = 0
    dimensions = 256

    def __init__(self):
        super().__init__()
        self.embedded = []  # (task, text)
        self.same, self.salt = {}, ""

    def settings(self, **more):
        return {"provider": self.provider, "apiBase": self.url + self.path} | more

    def texts(self):
        return [text for _, text in self.embedded]

    def embed(self, task, texts, dimensions=None):
        """The vectors and their tokens, or None for a request that is past a limit."""
        counts = [tokens_of(text) for text in texts]
        fits = 0 < len(texts) <= self.inputs and max(counts) <= self.input_tokens and sum(counts) <= self.request_tokens
        if not (fits and all(texts)):
            return None
        self.billed += sum(counts) * self.nanos_a_token
        self.embedded += [(task, text) for text in texts]
        return [self.vector(text, dimensions or self.dimensions) for text in texts], sum(counts)

    def vector(self, text, dimensions):
        vector = [0] * dimensions
        for term in terms(re.sub(r"\w+", lambda word: self.same.get(word[0], word[0]), text)) or [""]:
            vector[zlib.crc32((self.salt + term).encode()) % dimensions] += 3
        return vector


class OpenAI(Embeddings):
    provider, key_variable, model, path = "openai", "OPENAI_API_KEY", "text-embedding-3-small", "/v1"
    nanos_a_token, inputs, input_tokens, request_tokens = 20, 2048, 8192, 300_000
    usage = ("prompt_tokens", "total_tokens")

    def answer(self, request):
        if request.path != "/v1/embeddings":
            return 404, self.error(404, request)
        found = self.embed(request.body.get("input_type"), request.body["input"])
        if not found:
            return 400, {"error": {"message": "The input is past a limit.", "type": "invalid_request_error"}}
        data = [{"object": "embedding", "index": n, "embedding": vector} for n, vector in enumerate(found[0])]
        usage = dict.fromkeys(self.usage, found[1])
        return {"object": "list", "data": data[::-1], "model": request.body["model"], "usage": usage}


class Voyage(OpenAI):
    provider, key_variable, model = "voyage", "VOYAGE_API_KEY", "voyage-4-lite"
    inputs, input_tokens, request_tokens, usage = 1000, 32_000, 1_000_000, ("total_tokens",)

    def error(self, status, request):
        return {"detail": f"Failed for {request.headers.get('Authorization')}"}


class Custom(OpenAI):
    provider, key_variable, model, nanos_a_token = "custom", "LONGMEMO_API_KEY", "own-model", 0

    def settings(self, **more):
        return super().settings(model=self.model) | more

    def is_authorized(self, request):
        return request.headers.get("Authorization") in (None, f"Bearer {KEY}")


class Gemini(Embeddings):
    provider, key_variable, model, path = "gemini", "GEMINI_API_KEY", "gemini-embedding-001", "/v1beta"
    nanos_a_token, inputs, input_tokens, request_tokens, dimensions = 150, 100, 2048, 10**9, 3072

    def is_authorized(self, request):
        return request.headers.get("x-goog-api-key") == KEY

    def answer(self, request):
        asked = request.body["requests"]
        if {f"/v1beta/{each['model']}:batchEmbedContents" for each in asked} != {request.path}:
            return 404, self.error(404, request)
        texts = [each["content"]["parts"][0]["text"] for each in asked]
        found = self.embed(asked[0].get("taskType"), texts, asked[0].get("outputDimensionality"))
        if not found:
            return 400, {"error": {"code": 400, "message": "The input is past a limit.", "status": "INVALID_ARGUMENT"}}
        return {"embeddings": [{"values": each} for each in found[0]], "usageMetadata": {"promptTokenCount": found[1]}}


def use(repo, server, monkeypatch, search=None, **budget):
    """Configure the stand-in and approve it, as a user would."""
    monkeypatch.setenv(server.key_variable, KEY)
    repo.configure({"memorySearch": server.settings(**search or {}), "costBudget": budget})
    return repo.memory.trust()
