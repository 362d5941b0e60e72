"""The back ends for platforms without the compiled core: the simplest exact method for each job."""


class NonFiniteInput(ValueError):
    def __init__(self, message: str = "The input has NaN or infinity.") -> None:
        super().__init__(message)
