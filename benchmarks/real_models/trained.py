"""Models that are trained here on real tables. Each function writes one, and returns its real inputs."""

import lightgbm
import numpy as np
import onnxmltools
import skl2onnx
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import SVC

from real_models import sources

OPSETS = {"": 17, "ai.onnx.ml": 3}
PENGUIN_SIZES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
CAR_NUMBERS = ["Cylinders", "Displacement", "Horsepower", "Weight_in_lbs", "Miles_per_Gallon"]


def forest_wine(path):
    return from_matrix(path, RandomForestClassifier(30, random_state=0), *datasets.load_wine(return_X_y=True))


def logistic_cancer(path):
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    return from_matrix(path, pipeline, *datasets.load_breast_cancer(return_X_y=True))


def svm_digits(path):
    rows, digits = datasets.load_digits(return_X_y=True)
    return from_matrix(path, SVC(gamma=0.001), rows[:500], digits[:500])


def mlp_diabetes(path):
    network = MLPRegressor(hidden_layer_sizes=(32, 16), learning_rate_init=0.02, max_iter=400, random_state=0)
    rows, progress = datasets.load_diabetes(return_X_y=True, scaled=False)
    return from_matrix(path, make_pipeline(StandardScaler(), network), rows, progress)


def pipeline_penguins(path):
    table = sources.penguins().fillna({"sex": "unknown"})
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), PENGUIN_SIZES),
        (OneHotEncoder(handle_unknown="ignore"), ["island", "sex"]),
    )
    pipeline = make_pipeline(columns, GradientBoostingClassifier(n_estimators=20, random_state=0))
    return from_columns(path, pipeline, table[[*PENGUIN_SIZES, "island", "sex"]], table["species"])


def pipeline_cars(path):
    """Its encoders refuse a category that they do not know."""
    table = sources.vega_table("cars.json")
    table["Maker"] = table["Name"].str.split().str[0]
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), CAR_NUMBERS[1:]),
        (OneHotEncoder(), ["Maker", "Cylinders"]),
        (OrdinalEncoder(), ["Origin"]),
    )
    features = table[[*CAR_NUMBERS, "Maker", "Origin"]]
    return from_columns(path, make_pipeline(columns, Ridge()), features, table["Acceleration"])


def tfidf_topics(path):
    labelled = [(text, topic) for topic in ("import", "types", "specialnames") for text in sources.sentences(topic)]
    texts, topics = (np.array(column) for column in zip(*labelled, strict=True))
    pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2), LogisticRegression()).fit(texts, topics)
    declared = [("text", skl2onnx.common.data_types.StringTensorType([None, 1]))]
    path.write_bytes(skl2onnx.to_onnx(pipeline, initial_types=declared, target_opset=OPSETS).SerializeToString())
    return [{"text": texts[:, None]}]


def lightgbm_cancer(path):
    classifier = lightgbm.LGBMClassifier(n_estimators=50, n_jobs=1, verbose=-1)
    return from_booster(path, classifier, *datasets.load_breast_cancer(return_X_y=True))


def lightgbm_cars(path):
    """Two of its columns have missing values."""
    table = sources.vega_table("cars.json")
    regressor = lightgbm.LGBMRegressor(n_estimators=60, n_jobs=1, verbose=-1)
    return from_booster(path, regressor, table[CAR_NUMBERS], table["Acceleration"])


def xgboost_weather(path):
    table = sources.vega_table("seattle-weather.csv")
    classifier = xgboost.XGBClassifier(n_estimators=20, max_depth=5, n_jobs=1)
    features = table[["precipitation", "temp_max", "temp_min", "wind"]]
    return from_booster(path, classifier, features, table["weather"].factorize()[0])


def xgboost_penguins(path):
    """It has missing values, and categories as numbers."""
    table = sources.penguins()
    features = table[[*PENGUIN_SIZES, "year"]].copy()
    features["male"] = table["sex"].map({"male": 1, "female": 0})
    features["island"] = table["island"].factorize()[0]
    classifier = xgboost.XGBClassifier(n_estimators=30, max_depth=4, n_jobs=1)
    return from_booster(path, classifier, features, table["species"].factorize()[0])


def from_matrix(path, estimator, rows, targets):
    rows = np.asarray(rows, np.float32)
    model = skl2onnx.to_onnx(estimator.fit(rows, targets), rows[:1], target_opset=OPSETS)
    path.write_bytes(model.SerializeToString())
    return [{"X": rows}]


def from_columns(path, pipeline, table, targets):
    """The model has an input for each column."""
    table = table.astype(dict.fromkeys(table.select_dtypes("float64"), np.float32))
    texts = list(table.select_dtypes(exclude="number"))
    table = table.astype(dict.fromkeys(texts, object))
    model = skl2onnx.to_onnx(pipeline.fit(table, targets), table[:1], target_opset=OPSETS)
    path.write_bytes(model.SerializeToString())
    return [{name: table[[name]].to_numpy(str if name in texts else None) for name in table}]


def from_booster(path, booster, rows, targets):
    rows = np.asarray(rows, np.float32)
    is_lightgbm = isinstance(booster, lightgbm.LGBMModel)
    convert = onnxmltools.convert_lightgbm if is_lightgbm else onnxmltools.convert_xgboost
    model = convert(booster.fit(rows, targets), initial_types=[("X", FloatTensorType([None, rows.shape[1]]))])
    path.write_bytes(model.SerializeToString())
    return [{"X": rows}]
