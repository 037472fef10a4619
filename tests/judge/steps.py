"""One call's value set against an expected one, each as it arrives from a sandboxed process."""

import json

from grader.channels import CHANNELS, Answer, Answered, Rules, first_difference
from grader.channels.value import VALUE, fields_wanted
from grader.rubric.model import Compare
from grader.sandbox.case import Case, Seen
from grader.sandbox.child.decoding import decode
from grader.sandbox.child.encoding import Encoder


def rules_for(answers, folder=None, **how):
    return Rules(Compare(**how), folder, CHANNELS, VALUE, answers)


def sent(value, fields=None):
    return json.loads(json.dumps(Encoder(fields=fields).encode(value)))


def difference_in(expected, returned, folder=None, **how):
    answer = Answer({"value": sent(expected)})
    encoded = sent(returned, fields_wanted([answer]))
    case = Answered(Case.of_call([1]), (answer,))
    return first_difference(
        case, [Seen(decode(encoded), encoded)], rules_for([answer], folder, **how)
    )
