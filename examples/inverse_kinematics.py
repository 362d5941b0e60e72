"""Steering a planar arm of seven joints to a target, with the smallest turn at each step."""

import numpy as np

import rankfold as rf


def hand_and_jacobian(angles):
    headings = np.cumsum(angles)
    links = np.array([np.cos(headings), np.sin(headings)])
    beyond_each_joint = np.cumsum(links[:, ::-1], axis=1)[:, ::-1]
    return links.sum(axis=1), np.array([-beyond_each_joint[1], beyond_each_joint[0]])


target = np.array([2.0, 4.0])
angles = np.zeros(7)  # stretched out, where the Jacobian is singular
inverse = np.empty((7, 2))
for _ in range(40):
    hand, jacobian = hand_and_jacobian(angles)
    angles += 0.5 * rf.pinv(jacobian, rtol=1e-2, out=inverse) @ (target - hand)

miss = np.linalg.norm(hand_and_jacobian(angles)[0] - target)
print(f"angles {angles.round(2)} miss the target by {miss:.0e}")
assert miss < 1e-9
