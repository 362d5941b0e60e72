"""Compressing a photograph, and recognising images by their eigenfaces."""

from sklearn.datasets import load_digits, load_sample_image

import rankfold as rf

photo = load_sample_image("flower.jpg")
for target in (25, 30, 35):
    small = rf.images.compress(photo, psnr=target)
    print(
        f"rank {small.rank:3}: {small.psnr:.1f} dB in {small.nbytes / photo.nbytes:.0%} of the size"
    )

digits = load_digits()
recogniser = rf.images.Eigenfaces(20).fit(digits.images[:1200], digits.target[:1200])
accuracy = (recogniser.predict(digits.images[1200:]) == digits.target[1200:]).mean()
print(f"{accuracy:.1%} of new digits recognised from 20 components")
assert accuracy > 0.95
