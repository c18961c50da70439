"""A trained model: a logistic regression on the rows of western-survey.csv down to 1,000 m."""

import numpy as np
import pandas as pd
from scipy.special import softmax


class Thermometer:
    """Tells the depth zone from the temperature, in °C."""

    feature_names_in_ = ("temperature",)
    classes_ = ("surface", "upper", "middle")

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        return softmax(np.outer(rows["temperature"], [4.19, 0.96, -5.15]) + np.array([-84.2, -7.3, 91.6]), axis=1)
