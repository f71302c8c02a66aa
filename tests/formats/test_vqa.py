import pytest

from semlens.core import InputError
from semlens.formats import Question, read_input

QUESTIONS = {
    "data_subtype": "val2014",
    "questions": [
        {"image_id": 9, "question_id": 90, "question": "Is it wet?"},
        {"image_id": 4, "question_id": 40, "question": "How many?"},
        {"image_id": 9, "question_id": 91, "question": "Why?"},
    ],
}
WET = {"image_id": 9, "question_id": 90, "multiple_choice_answer": "no", "answer_type": "yes/no"}
ANNOTATIONS = {
    "data_subtype": "val2014",
    "annotations": [
        {"image_id": 4, "question_id": 40, "multiple_choice_answer": "2"},
        WET | {"question_type": "is it", "answers": [{"answer": "no"}, {"answer": "Yes"}]},
    ],
}
IMAGE = "COCO_val2014_000000000009.jpg"


@pytest.mark.parametrize(
    "names",
    [
        ("v2_OpenEnded_mscoco_val2014_questions.json", "v2_mscoco_val2014_annotations.json"),
        ("mine_questions.json", "mine_annotations.json.gz"),
        ("questions.json.gz", "annotations.json"),
        ("Questions/OpenEnded_mscoco_val2014_questions.json", "Annotations/mscoco_val2014_annotations.json"),
    ],
)
def test_either_file_gives_questions_with_answers(write, names):
    write(f"images/{IMAGE}")
    for path in (write(names[0], QUESTIONS), write(names[1], ANNOTATIONS)):
        nine, four = read_input(path).samples
        types = (("answer type", "yes/no"), ("question type", "is it"))
        assert nine.questions == (Question("Is it wet?", ("no", "Yes"), (), "90", types), Question("Why?", id="91"))
        assert (nine.name, nine.exists(), four.exists(), four.questions[0].answers) == (IMAGE, True, False, ("2",))


@pytest.mark.parametrize("name", ["000000000009.jpg", f"val2014/{IMAGE}", "train2017/000000000009.jpg"])
def test_each_layout_of_the_photographs_is_found(write, name):
    write(name)
    assert read_input(write("vqa/questions.json", QUESTIONS)).samples[0].name == name


def test_annotations_of_another_version_are_not_paired(write):
    write(IMAGE)
    annotations = write("mscoco_val2014_annotations.json", ANNOTATIONS)
    dataset = read_input(write("v2_OpenEnded_mscoco_val2014_questions.json", QUESTIONS))
    assert not any(question.answers for sample in dataset.samples for question in sample.questions)
    with pytest.raises(InputError, match="questions are not beside it"):
        read_input(annotations)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data_subtype": "train2014"}, "it is for train2014"),
        ({"annotations": [WET | {"image_id": 5}]}, "question 90 on image 5, not 9"),
        ({"annotations": [WET | {"question_id": 9000}]}, "share no question_id"),
        ({"annotations": [WET, WET]}, "used twice"),
        ({"annotations": [{"image_id": 9}]}, r"`question_id`.*annotations\[0\]"),
    ],
)
def test_annotations_that_do_not_fit_are_refused(write, changes, message):
    write("annotations.json", ANNOTATIONS | changes)
    with pytest.raises(InputError, match=f"annotations.json.*{message}"):
        read_input(write("questions.json", QUESTIONS))


def test_only_the_multiple_choice_file_gives_options(write):
    write(IMAGE)
    annotations = write("mscoco_val2014_annotations.json", ANNOTATIONS)
    write("OpenEnded_mscoco_val2014_questions.json", QUESTIONS)
    entry = QUESTIONS["questions"][1] | {"multiple_choices": ["1", "2"]}
    path = write("MultipleChoice_mscoco_val2014_questions.json", QUESTIONS | {"questions": [entry]})
    write("COCO_val2014_000000000004.jpg")
    assert read_input(path).samples[0].questions == (Question("How many?", ("2",), ("1", "2"), "40"),)
    assert read_input(annotations).samples[1].questions == (Question("How many?", ("2",), (), "40"),)


def test_gqa_questions(write):
    types = {"structural": "verify", "detailed": "exist"}
    entries = {
        "07": {"imageId": "a", "question": "Any cup?", "answer": "no", "types": types, "semantic": [{}]},
        "03": {"imageId": "a", "question": "Who?"},
    }
    (sample,) = read_input(write("balanced.json.gz", entries)).samples
    first = Question("Any cup?", ("no",), (), "07", (("structural type", "verify"), ("detailed type", "exist")))
    assert (sample.name, sample.questions) == ("a.jpg", (first, Question("Who?", id="03")))
    with pytest.raises(InputError, match=r"question '07'.*`question`"):
        read_input(write("bad.json", {"07": {"imageId": "a"}}))
