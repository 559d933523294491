from . import estimators as estimators
from . import methods as methods
from .core.errors import ConvergenceWarning as ConvergenceWarning
from .core.errors import InputError as InputError
from .segmentation.learn import learn as learn
from .segmentation.model import Model as Model
from .segmentation.model import load_model as load_model
from .segmentation.result import Result as Result
from .segmentation.score import score as score
from .segmentation.segmenter import Segmenter as Segmenter
from .segmentation.segmenter import segment as segment
from .segmentation.track import track as track

__version__: str
