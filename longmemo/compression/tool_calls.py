"""Grouping each tool call with its result. Every API refuses the one without the other."""

from dataclasses import dataclass, field
from functools import reduce
from itertools import chain

from longmemo.compression.shapes import answers
from longmemo.transcripts.model import Api, Message, Result
from longmemo.transcripts.wire import joined

Group = list[Message]

MISSING = "[No result was recorded.]"


@dataclass
class _Exchange:
    asked: list[Message]
    answered: list[Message] = field(default_factory=list)
    # Each open call, and a stand-in for its result.
    waiting: list[tuple[Message, Result]] = field(default_factory=list)


def grouped(messages: list[Message], api: Api, *, leave_last_open: bool = False) -> tuple[list[Group], int]:
    """Runs of messages that stand or go together, and how many results had to be made up or left out."""
    exchanges: list[_Exchange] = []
    by_call: dict[str, _Exchange] = {}
    mended = 0
    for message in messages:
        if message.results:
            owner, matched = _matched(message, by_call)
            mended += len(message.results) - len(matched)
            kept = [message] if len(matched) == len(message.results) else answers(api, matched, message.text)
            if owner:
                owner.answered += kept
            else:
                exchanges += [_Exchange([one]) for one in kept]
            continue
        if not (exchanges and _continues(exchanges[-1], message, api)):
            exchanges.append(_Exchange([]))
        exchanges[-1].asked.append(message)
        for call in message.calls:
            by_call[call.id] = exchanges[-1]
            exchanges[-1].waiting.append((message, Result(call.id, MISSING, tool=call.name)))
    if exchanges and leave_last_open:
        exchanges[-1].waiting.clear()
    mended += sum(len(exchange.waiting) for exchange in exchanges)
    return [_completed(exchange, api) for exchange in exchanges], mended


def flat(groups: list[Group]) -> list[Message]:
    return list(chain.from_iterable(groups))


def _matched(message: Message, by_call: dict[str, _Exchange]) -> tuple[_Exchange | None, list[Result]]:
    owner, matched = None, []
    for result in message.results:
        exchange = owner or by_call.get(result.call) or by_call.get(result.tool)
        for place, (_, wanted) in enumerate(exchange.waiting if exchange else ()):
            if exchange and wanted.call in (result.call, result.tool):
                del exchange.waiting[place]
                owner = exchange
                matched.append(result)
                break
    return owner, matched


def _continues(last: _Exchange, message: Message, api: Api) -> bool:
    """One reply may come as several items, and its reasoning is refused without those that follow."""
    same_turn = message.role == last.asked[-1].role == "assistant" and not last.answered
    return same_turn and (api == "responses" or (api == "anthropic" and bool(last.waiting)))


def _completed(exchange: _Exchange, api: Api) -> Group:
    if api in ("openai", "responses"):
        return exchange.asked + exchange.answered + [_stand_in(api, *open_call) for open_call in exchange.waiting]
    answered = exchange.answered + answers(api, [result for _, result in exchange.waiting])
    return [reduce(joined, turn) for turn in (exchange.asked, answered) if turn]


def _stand_in(api: Api, asking: Message, result: Result) -> Message:
    (message,) = answers(api, [result])
    if api == "responses" and "role" not in asking.wire:
        return message._replace(wire=message.wire | {"type": f"{asking.wire['type']}_output"})
    if asking.wire.get("function_call"):
        return message._replace(wire={"role": "function", "name": result.tool, "content": MISSING})
    return message
