"""The estimators behind the learner names. Importing this loads scikit-learn."""

from typing import Any


def named_estimator(name: str, classify: bool) -> Any:
    if name == "linear":
        from sklearn.linear_model import LinearRegression, LogisticRegression

        return LogisticRegression(max_iter=1000) if classify else LinearRegression()
    if name == "forest":
        from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

        return (RandomForestClassifier if classify else RandomForestRegressor)(min_samples_leaf=5)
    from xgboost import XGBClassifier, XGBRegressor

    return (XGBClassifier if classify else XGBRegressor)(n_estimators=120, learning_rate=0.1, max_depth=3)
