"""The systems of Dutt et al. 2021 and of Rivera-Zavala and Martínez 2020."""
